// SPDX-License-Identifier: MIT
// The Q matrix of MRI reconstruction: a Fourier sum over scattered samples of k-space.
struct sample {
	float kx, ky, kz, magnitude;
};

kernel void compute_q(global float *real, global float *imaginary, global const float *x,
		      global const float *y, global const float *z, constant struct sample *samples,
		      int count)
{
	int i = get_global_id(0);
	float px = x[i], py = y[i], pz = z[i], re = 0, im = 0;

	for (int k = 0; k < count; k++) {
		float angle = 2 * M_PI_F * (samples[k].kx * px + samples[k].ky * py + samples[k].kz * pz);

		re += samples[k].magnitude * cos(angle);
		im += samples[k].magnitude * sin(angle);
	}
	real[i] = re;
	imaginary[i] = im;
}
