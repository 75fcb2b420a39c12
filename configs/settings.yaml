# factloom's settings, with their defaults. An option on the command line overrides a line here.
# Relative paths are read from the folder of this file.

# The folder of the index. FACTLOOM_INDEX overrides this line.
index: null

# --- The model ---
# Any model of an OpenAI-compatible endpoint. null: the one that the index remembers. none: no model.
model: null
# null: OPENAI_BASE_URL, or else OpenAI.
base_url: null
# The environment variable that holds the key. Never put the key itself here.
api_key_env: OPENAI_API_KEY
# Other models for some stages, such as {report: a-smaller-model}. The stages: extraction, verdicts, report, answer.
models: null
# Added to every chat request, such as {reasoning_effort: low}.
extra_body: null
# Calls in flight at once.
concurrency: 8
# A limit on the rate of spending, and a cap on one run's spending, in tokens.
tokens_per_minute: null
token_budget: null
# How long to wait for a reply, and how often to try a failed call again.
timeout_seconds: 300
retries: 3
# The longest reply, in tokens, which for a reasoning model include its reasoning.
max_output_tokens: 8000
# null sends none, since reasoning models reject it.
temperature: null
# Prices for a million tokens. With both, usage shows a cost.
input_price: null
output_price: null
embedding_price: null

# --- Indexing ---
# null: what the index remembers, or else the built-in one.
# An embedder is an ONNX model on Hugging Face, a folder that holds one, or openai:MODEL at an endpoint.
embedder: null
ontology: null
# The embedder's own endpoint, or null for the chat model's. The variable that holds its key is by default
# FACTLOOM_EMBEDDER_API_KEY for an endpoint of its own, and otherwise the chat model's.
embedder_base_url: null
embedder_api_key_env: null
# A folder whose files replace the built-in prompts of the same name.
prompts: null
# Smaller communities get a report made of quotations, which costs no call.
report_min_entities: 10
# The most tokens of statements and of parts' reports that a model reads for one report.
report_tokens: 4000
# Cluster afresh once this share of the facts has changed. never: only on `factloom recluster`.
recluster_share: 0.2

# --- Sources ---
# A source remembers each of these until it is given again.
include: null
exclude: null
meta: null
text_field: null
id_field: null
title_field: null
date_field: null
# Where a file with no other date gets one: metadata (of PDF, Office and EPUB files), mtime, or any (both, in turn).
date_from: null
# dmy or mdy, for dates like 03/04/2025. null: what the column's other dates show.
date_order: null
# Of text files, such as cp1250. null: worked out for each file.
encoding: null
# replace: an edit corrects what a document said. supersede: the earlier version stays as history.
on_change: null
# Make every ingest, such as a scheduled one, act as if given --prune or --reextract.
prune: false
reextract: false
# Fail an ingest that has to skip more files and rows than this.
max_skipped: null
# Skip a file that takes longer than this to parse.
parse_seconds: 600

# --- A cluster ---
# A Dask scheduler, such as tcp://10.0.0.5:8786, whose workers read, extract and embed. Only the Prefect flow uses it.
dask_scheduler: null
# How long to wait for the scheduler, or for a cluster with no worker to get one.
dask_wait_seconds: 30

# --- Answers ---
# How many tokens of evidence the model sees for a local question, and in all for a global one.
context_tokens: 4000
global_context_tokens: 20000

# --- Agents ---
# When the model or the embedder is down, do what can be done without it, and warn. `serve` and `mcp` turn this on.
fall_back: false
# What one Cypher query may take and return.
cypher_seconds: 10
cypher_megabytes: 1024
cypher_rows: 10000
