// Search by words, for an exported file, which has no embedder.

const MOST_PASSAGES = 10;
const MOST_ENTITIES = 12;
const SENTENCE = /[^\n]{1,600}?(?:[.!?](?=\s)|[。！？]|$)|[^\n]{1,600}/gmu;

const fold = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
const length = (text) => Array.from(text).length;
let sentences = null;

function sentencesOf({ id, title, date, text }) {
  return Array.from((text ?? "").matchAll(SENTENCE), (match) => (
    { document: id, title, date, whole: text, offset: match.index, text: match[0], folded: fold(match[0]) }
  ));
}

function asPassage({ whole, offset, text, ...source }) {
  const start = length(whole.slice(0, offset)) + length(text) - length(text.trimStart());
  return { ...source, text: text.trim(), start, end: start + length(text.trim()), via: [] };
}

export function searchIn(data, text) {
  const words = [...new Set(fold(text).match(/[\p{L}\p{N}]+/gu))];
  sentences ??= data.documents.flatMap(sentencesOf);
  const scores = new Map();
  for (const word of words) {
    const holding = sentences.filter(({ folded }) => folded.includes(word));
    const rarity = Math.log(1 + sentences.length / holding.length);
    for (const found of holding) scores.set(found, (scores.get(found) ?? 0) + rarity);
  }
  const best = [...scores].sort((a, b) => b[1] - a[1]).slice(0, MOST_PASSAGES);
  const asked = ` ${words.join(" ")} `;
  const isNamed = (name) => words.every((word) => name.includes(word)) || asked.includes(` ${name} `);
  const entities = data.entities.filter((row) => words.length && [row.name, ...row.aliases].map(fold).some(isNamed));
  return { passages: best.map(([found]) => asPassage(found)), entities: entities.slice(0, MOST_ENTITIES), paths: [] };
}
