// The transcripts and their recordings, in this browser's own database.

const VERSION = 2; // Version 1 lacks the recordings, and its transcripts have no `result`.
const TRANSCRIPTS = "transcripts";
const RECORDINGS = "recordings";

function settled(request) {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function open() {
  const request = indexedDB.open("edgestt", VERSION);
  request.onupgradeneeded = () => {
    const missing = [TRANSCRIPTS, RECORDINGS].filter((name) => !request.result.objectStoreNames.contains(name));
    for (const name of missing) request.result.createObjectStore(name, { keyPath: "id" });
  };
  return settled(request);
}

const database = open();

async function change(names, action) {
  const transaction = (await database).transaction(names, "readwrite");
  for (const name of names) action(transaction.objectStore(name));
  transaction.commit();
  return new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

const reading = async (name) => (await database).transaction(name).objectStore(name);

export const keep = (transcript) => change([TRANSCRIPTS], (store) => store.put(transcript));
export const keepRecording = ({ id }, file) => change([RECORDINGS], (store) => store.put({ id, file }));
export const forget = ({ id }) => change([TRANSCRIPTS, RECORDINGS], (store) => store.delete(id));
export const oldestFirst = async () => settled((await reading(TRANSCRIPTS)).getAll());
export const recordingOf = async ({ id }) => (await settled((await reading(RECORDINGS)).get(id)))?.file;
