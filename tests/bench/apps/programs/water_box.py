# SPDX-License-Identifier: MIT
"""OpenMM moves a box of rigid water molecules, with particle mesh Ewald for the charges."""

import itertools

import numpy as np
import openmm
from numpy.typing import ArrayLike

from measure import OPENCL, measure

# In nanometres, picoseconds, daltons and kJ/mol. The water model is TIP3P.
MOLECULES_TO_A_SIDE, SPACING = 10, 0.31
STEPS, STEP = 20, 0.001
BOND, ANGLE = 0.09572, np.radians(104.52)
SHAPE = BOND * np.array([[0, 0, 0], [1, 0, 0], [np.cos(ANGLE), np.sin(ANGLE), 0]])
# Mass, charge, and Lennard-Jones radius and depth.
OXYGEN, HYDROGEN = (15.999, -0.834, 0.315, 0.636), (1.008, 0.417, 1, 0)

system, force = openmm.System(), openmm.NonbondedForce()
system.setDefaultPeriodicBoxVectors(*np.eye(3) * MOLECULES_TO_A_SIDE * SPACING)
force.setNonbondedMethod(openmm.NonbondedForce.PME)
force.setCutoffDistance(0.9)
# Left alone, each platform would choose a grid of its own.
force.setPMEParameters(2.92, 32, 32, 32)
random = np.random.default_rng(1)
molecules = []
for cell in itertools.product(range(MOLECULES_TO_A_SIDE), repeat=3):
    first = system.getNumParticles()
    for mass, *parameters in (OXYGEN, HYDROGEN, HYDROGEN):
        system.addParticle(mass)
        force.addParticle(*parameters)
    for a, b in itertools.combinations(range(3), 2):
        system.addConstraint(first + a, first + b, np.linalg.norm(SHAPE[a] - SHAPE[b]))
        force.addException(first + a, first + b, 0, 1, 0)
    rotation, _ = np.linalg.qr(random.normal(size=(3, 3)))
    molecules.append(SHAPE @ rotation + np.array(cell) * SPACING)
system.addForce(force)
start = np.vstack(molecules)

# With the platform named, OpenMM fails where it would otherwise take the next best.
integrator = openmm.VerletIntegrator(STEP)
platform = openmm.Platform.getPlatformByName("OpenCL" if OPENCL else "CPU")
context = openmm.Context(system, integrator, platform)


def simulate() -> ArrayLike:
    """How far each atom moves from rest: about 0.01 nm."""
    context.setPositions(start)
    context.setVelocities(np.zeros_like(start))
    integrator.step(STEPS)
    positions = context.getState(getPositions=True).getPositions(asNumpy=True)
    return np.asarray(positions.value_in_unit(openmm.unit.nanometer) - start)


measure(simulate)
