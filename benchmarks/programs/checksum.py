"""CRC-32 and Adler-32 of each packet in a capture: bit operations on uint8 and uint32."""

import numpy as np

POLYNOMIAL = 0xEDB88320
MODULUS = 65521


def crc_table():
    table = np.empty(256, dtype=np.uint32)
    for byte in range(256):
        value = byte
        for _ in range(8):
            value = (value >> 1) ^ POLYNOMIAL if value & 1 else value >> 1
        table[byte] = value
    return table


def crc32(data, table):
    crc = 0xFFFFFFFF
    for byte in data:
        crc = int(table[(crc ^ int(byte)) & 0xFF]) ^ (crc >> 8)
    return crc ^ 0xFFFFFFFF


def adler32(data):
    low, high = 1, 0
    for byte in data:
        low = (low + int(byte)) % MODULUS
        high = (high + low) % MODULUS
    return high << 16 | low


def checksums(capture, offsets):
    table = crc_table()
    sums = np.zeros((len(offsets) - 1, 2), dtype=np.uint32)
    for n in range(len(offsets) - 1):
        packet = capture[offsets[n] : offsets[n + 1]]
        sums[n, 0] = crc32(packet, table)
        sums[n, 1] = adler32(packet)
    return sums


def inputs():
    rng = np.random.default_rng(3)
    offsets = np.cumulative_sum(rng.integers(64, 1500, 5000), include_initial=True)
    return rng.integers(0, 256, offsets[-1], dtype=np.uint8), offsets


def main():
    crc, adler = np.bitwise_xor.reduce(checksums(*inputs()))
    print(f"crc {crc:08x} adler {adler:08x}")
