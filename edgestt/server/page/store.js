// The transcripts, in this browser's own database.

const VERSION = 1;
const STORE = "transcripts";

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function open() {
  const request = indexedDB.open("edgestt", VERSION);
  request.onupgradeneeded = () => request.result.createObjectStore(STORE, { keyPath: "id" });
  return settled(request);
}

const database = open();

async function change(action) {
  const transaction = (await database).transaction(STORE, "readwrite");
  action(transaction.objectStore(STORE));
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

export const keep = (transcript) => change((store) => store.put(transcript));
export const forget = (transcript) => change((store) => store.delete(transcript.id));
export const oldestFirst = async () => settled((await database).transaction(STORE).objectStore(STORE).getAll());
