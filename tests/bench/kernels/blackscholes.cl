// SPDX-License-Identifier: MIT
// European option prices, with the polynomial for the normal distribution.
float normal_cdf(float d)
{
	float k = 1 / (1 + 0.2316419f * fabs(d));
	float tail = 0.39894228f * exp(-0.5f * d * d) * k *
		     (0.31938153f +
		      k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));

	return d > 0 ? 1 - tail : tail;
}

kernel void price(global float *call, global float *put, global const float *spot,
		  global const float *strike, global const float *years, float rate, float sigma)
{
	int i = get_global_id(0);
	float spread = sigma * sqrt(years[i]);
	float d1 = (log(spot[i] / strike[i]) + (rate + 0.5f * sigma * sigma) * years[i]) / spread;
	float n1 = normal_cdf(d1), n2 = normal_cdf(d1 - spread);
	float discounted = strike[i] * exp(-rate * years[i]);

	call[i] = spot[i] * n1 - discounted * n2;
	put[i] = discounted * (1 - n2) - spot[i] * (1 - n1);
}
