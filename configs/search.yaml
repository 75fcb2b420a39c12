# The weights of local search's features: at a chain's first step, at later steps, and for stopping.
# `python benchmarks/retrieval.py --write` fits them.
first:
  named_subject: 2.77
  title_in_question: 0.99
  named_entity: 1.04
  named_topic: 0.28
  asked_fact: 1.28
  local_match: 0.19
  time_match: 3.93
  bm25: 0.78
  cosine: 3.62
  clause_match: 3.61
  clause_cosine: 2.43
  document_bm25: 2.02
  document_cosine: 3.2
  local_match_if_long: 0.63
  clause_bm25_if_long: 1.05
later:
  named_subject: 3.18
  title_in_question: 0.85
  named_entity: 0.09
  named_topic: 0.39
  time_match: 0.06
  bm25: -5.23
  cosine: 4.24
  clause_match: 0.47
  clause_cosine: 0.31
  document_bm25: 0.75
  document_cosine: 1.79
  local_match_if_long: 2.7
  clause_bm25_if_long: 3.19
  missing_terms: 4.11
  gained_terms: 3.78
  gained_clause: 2.92
  gained_match: 1.69
  cosine_to_last: 1.09
  other_document_if_long: 1.88
  shared_name_if_short: 1.36
  mentions_subject: 1.59
  subject_sentence: 1.53
  shared_name: 2.39
  name_sentence: 1.41
  mentions_chain_subject: 0.42
  title_in_chain: 0.37
  mentions_topic: 0.59
  fact_link: 0.5
  asked_link: 0.94
  onward_fact: 0.62
  anchored_link: 0.79
stop:
  bias: 2.96
  chain_length: 0.61
  has_hopped: 3.99
  question_length: -2.49
  covered: 1.5
  best_cosine: 5.27
  long_documents: 7.95
