/** JSON in which blobs stand as base64. It is a blob itself, since no string holds a large video. */

const CHUNK_BYTES = 3 << 20;

/** @param {Blob} blob @returns {Promise<string>} */
function base64(blob) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split("base64,")[1]);
    reader.onerror = () => reject(new Error("The file cannot be read. Has it been moved?"));
    reader.readAsDataURL(blob);
  });
}

/** @param {object} message */
export async function encode(message) {
  /** @type {Blob[]} */
  const blobs = [];
  const text = JSON.stringify(message, (_, value) => {
    if (!(value instanceof Blob)) return value;
    blobs.push(value);
    return null;
  });
  // Within a string its quotes would be escaped, so only a key matches.
  const [first, ...rest] = text.split('"data":null');
  /** @type {BlobPart[]} */
  const parts = [first];
  for (const [position, blob] of blobs.entries()) {
    parts.push('"data":"');
    for (let start = 0; start < blob.size; start += CHUNK_BYTES) {
      parts.push(new Blob([await base64(blob.slice(start, start + CHUNK_BYTES))]));
    }
    parts.push('"', rest[position]);
  }
  return new Blob(parts, { type: "application/json" });
}
