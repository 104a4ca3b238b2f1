/** Writes a ZIP archive without compression (PKWARE's APPNOTE, section 4.3), up to 4 GiB. */

const UTF8_NAMES = 0x800;
const FIRST_DAY_OF_1980 = 0x21;
const CRC_TABLE = Uint32Array.from({ length: 256 }, (_, byte) => {
  let crc = byte;
  for (let bit = 0; bit < 8; bit++) crc = (crc >>> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
});

/** @param {Blob} blob */
async function checksum(blob) {
  let crc = -1;
  for (const byte of new Uint8Array(await blob.arrayBuffer())) {
    crc = CRC_TABLE[(crc ^ byte) & 255] ^ (crc >>> 8);
  }
  return ~crc;
}

/** A 32-bit field as two 16-bit ones. @param {number} value */
const long = (value) => [value & 0xffff, value >>> 16];

/** @param {Map<string, Blob>} files By path. */
export async function zip(files) {
  /** @type {BlobPart[][]} */
  const [body, directory] = [[], []];
  let offset = 0;
  for (const [path, file] of files) {
    const name = new TextEncoder().encode(path);
    const sizes = [await checksum(file), file.size, file.size].flatMap(long);
    const common = [20, UTF8_NAMES, 0, 0, FIRST_DAY_OF_1980, ...sizes, name.length, 0];
    const header = Uint16Array.of(0x4b50, 0x0403, ...common);
    body.push(header, name, file);
    directory.push(Uint16Array.of(0x4b50, 0x0201, 20, ...common, 0, 0, 0, 0, 0, ...long(offset)));
    directory.push(name);
    offset += header.byteLength + name.length + file.size;
  }
  const listing = new Blob(directory);
  const totals = [files.size, files.size, ...long(listing.size), ...long(offset)];
  const end = Uint16Array.of(0x4b50, 0x0605, 0, 0, ...totals, 0);
  return new Blob([...body, listing, end], { type: "application/zip" });
}
