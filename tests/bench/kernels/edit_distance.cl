// SPDX-License-Identifier: MIT
// Levenshtein distance from one pattern to many reads, with a row of the table in private memory.
#define LONGEST 32

kernel void compare(global int *distances, global const uchar *reads, constant uchar *pattern,
		    int length)
{
	global const uchar *read = reads + get_global_id(0) * length;
	int row[LONGEST + 1];

	for (int j = 0; j <= length; j++)
		row[j] = j;
	for (int i = 0; i < length; i++) {
		int diagonal = row[0];
		uchar letter = read[i];

		row[0] = i + 1;
		for (int j = 1; j <= length; j++) {
			int best = min(min(row[j], row[j - 1]) + 1, diagonal + (letter != pattern[j - 1]));

			diagonal = row[j];
			row[j] = best;
		}
	}
	distances[get_global_id(0)] = row[length];
}
