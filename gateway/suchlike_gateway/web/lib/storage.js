/** What this browser keeps for the page, in IndexedDB. */

const SHELVES = ["files", "ratings"];

/** @type {Promise<IDBDatabase> | undefined} */
let database;

/** @template Result @param {IDBRequest<Result>} request @returns {Promise<Result>} */
function finished(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

function open() {
  const request = indexedDB.open("suchlike");
  request.onupgradeneeded = () => {
    for (const name of SHELVES) request.result.createObjectStore(name);
  };
  return finished(request);
}

/**
 * Makes a request of a shelf, and waits until it is committed.
 * @template Result
 * @param {"files" | "ratings"} name
 * @param {(shelf: IDBObjectStore) => IDBRequest<Result>} ask
 * @returns {Promise<Result>}
 */
export async function stored(name, ask) {
  database ??= open();
  const transaction = (await database).transaction(name, "readwrite");
  const request = ask(transaction.objectStore(name));
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}
