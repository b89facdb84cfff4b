#!/usr/bin/python3
# SPDX-License-Identifier: MIT
"""PyOpenCL's arrays, reductions and scans agree with NumPy.

Run by the system's Python, for which the distribution installs PyOpenCL.
"""

import sys
import traceback

import numpy as np
import pyopencl as cl
import pyopencl.array as cla
from numpy.testing import assert_allclose, assert_array_equal
from pyopencl import clmath
from pyopencl.algorithm import RadixSort, copy_if
from pyopencl.scan import ExclusiveScanKernel, GenericScanKernel, InclusiveScanKernel

SIZES = 1, 17, 256, 1000, 100_003

context = cl.Context(cl.get_platforms()[0].get_devices())
queue = cl.CommandQueue(context)
random = np.random.default_rng(1)


def samples(dtype):
    """Arrays of each size, on the host and on the device."""
    for size in SIZES:
        host = random.uniform(1, 100, size).astype(dtype)
        yield host, cla.to_device(queue, host)


def test_arithmetic():
    for dtype in np.int32, np.float32, np.float64, np.complex64:
        for host, device in samples(dtype):
            assert_allclose((3 * device + device * device).get(), 3 * host + host * host, 1e-6)


def test_maths_functions():
    for dtype, tolerance in (np.float32, 1e-6), (np.float64, 1e-14):
        for name in "sqrt", "log", "sin", "tanh":
            for host, device in samples(dtype):
                expected = getattr(np, name)(host.astype(np.float64))
                assert_allclose(getattr(clmath, name)(device).get(), expected, tolerance)


def test_gather():
    for host, device in samples(np.float32):
        indices = random.integers(0, len(host), 777, dtype=np.int32)
        assert_array_equal(cla.take(device, cla.to_device(queue, indices)).get(), host[indices])


def test_reductions():
    for dtype in np.int64, np.float32:
        for host, device in samples(dtype):
            assert_allclose(cla.sum(device).get(), host.sum(), 1e-5)
            assert_allclose(cla.dot(device, device).get(), (host * host).sum(), 1e-5)
            assert cla.max(device).get() == host.max()


def test_inclusive_scan():
    scan = InclusiveScanKernel(context, np.int32, "a + b", neutral="0")
    for host, device in samples(np.int32):
        assert_array_equal(scan(device).get(), np.cumsum(host))


def test_exclusive_scan():
    scan = ExclusiveScanKernel(context, np.int64, "a + b", neutral="0")
    for host, device in samples(np.int64):
        assert_array_equal(scan(device).get(), np.cumsum(host) - host)


def test_segmented_scan():
    scan = GenericScanKernel(
        context,
        np.int32,
        arguments="int *values",
        input_expr="values[i]",
        scan_expr="across_seg_boundary ? b : a + b",
        neutral="0",
        is_segment_start_expr="i % 300 == 0",
        output_statement="values[i] = item",
    )
    for host, device in samples(np.int32):
        scan(device)
        segments = np.split(host, range(300, len(host), 300))
        assert_array_equal(device.get(), np.concatenate([np.cumsum(each) for each in segments]))


def test_compaction():
    for host, device in samples(np.int32):
        kept, count, _ = copy_if(device, "ary[i] > 50")
        assert_array_equal(kept.get()[: count.get()], host[host > 50])


def test_radix_sort():
    sort = RadixSort(context, "int *keys", key_expr="keys[i]", sort_arg_names=["keys"])
    for host, device in samples(np.int32):
        assert_array_equal(sort(device, key_bits=8)[0][0].get(), np.sort(host))


tests = [test for name, test in globals().items() if name.startswith("test_")]
failed = False
print(f"1..{len(tests)}")
for number, test in enumerate(tests, 1):
    try:
        test()
        print(f"ok {number} - {test.__name__}", flush=True)
    except Exception:
        traceback.print_exc()
        print(f"not ok {number} - {test.__name__}", flush=True)
        failed = True
sys.exit(failed)
