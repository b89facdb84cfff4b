// SPDX-License-Identifier: MIT
// The checksum of each packet, a byte at a time through a table.
kernel void checksum(global uint *sums, global const uchar *packets, constant uint *table, int length)
{
	global const uchar *packet = packets + get_global_id(0) * length;
	uint crc = ~0u;

	for (int i = 0; i < length; i++)
		crc = table[(crc ^ packet[i]) & 0xff] ^ crc >> 8;
	sums[get_global_id(0)] = ~crc;
}
