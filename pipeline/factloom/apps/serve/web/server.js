// The source of data when the page is served: the HTTP API.
import { byId } from "./dom.js";

const TOKEN = "factloom-token";
const MOST_KEPT = 200;
const kept = new Map();
let unlocking = null;

function askForToken(wasRefused) {
  unlocking ??= new Promise((resolve, reject) => {
    byId("refusal").textContent = wasRefused
      ? "That token was refused. Check it, and try again."
      : "It is kept in this tab until you close it.";
    byId("unlock").addEventListener("close", () => {
      const token = byId("token").validity.valid && byId("token").value.trim();
      byId("token").value = "";
      unlocking = null;
      if (token) resolve(sessionStorage.setItem(TOKEN, token));
      else reject(new Error("this server needs a token; try again to enter one"));
    }, { once: true });
    byId("unlock").showModal();
  });
  return unlocking;
}

async function request(path, body) {
  const token = sessionStorage.getItem(TOKEN);
  const headers = { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(path, { method: body ? "POST" : "GET", headers, body }).catch((cause) => {
    throw new Error("the server does not answer; check that `factloom serve` is running", { cause });
  });
  if (response.status === 401) {
    if (token === sessionStorage.getItem(TOKEN)) await askForToken(Boolean(token));
    return request(path, body);
  }
  const result = response.headers.get("Content-Type")?.includes("json") ? await response.json() : null;
  if (response.ok && result) return result;
  throw new Error(result?.error ?? `the server answered with status ${response.status}; its log has the cause`);
}

/** Replies are kept, so that Back is instant and does not pay a model for the same answer again. */
function once(path, body) {
  const key = `${path} ${body}`;
  const reply = kept.get(key) ?? request(path, body);
  kept.delete(key);
  kept.set(key, reply);
  reply.catch(() => kept.delete(key));
  if (kept.size > MOST_KEPT) kept.delete([...kept.keys()].find((old) => !/\/(query|communities) /.test(old)));
  return reply;
}

export const server = {
  canAsk: true,
  indexes: async () => (await once("v1/indexes")).indexes.map((index) => index.name),
  open: (name) => (verb, args = {}) => once(`v1/indexes/${encodeURIComponent(name)}/${verb}`, JSON.stringify(args)),
  forget: () => kept.clear(),
};
