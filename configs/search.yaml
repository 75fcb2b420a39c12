# The weights of local search's features: at a chain's first step, at later steps, and for stopping.
# `python benchmarks/retrieval.py --write` fits them.
first:
  named_subject: 3.02
  title_in_question: 1.23
  named_entity: 0.96
  named_topic: 0.26
  asked_fact: 1.33
  time_match: 3.94
  bm25: 0.81
  cosine: 3.43
  clause_match: 3.32
  clause_cosine: 2.88
  document_bm25: 2.13
  document_cosine: 3.22
  local_match_if_long: 0.85
  clause_bm25_if_long: 1.2
later:
  named_subject: 2.99
  title_in_question: 0.89
  named_topic: 0.44
  bm25: -5.72
  cosine: 4.56
  clause_match: 0.65
  clause_cosine: 0.48
  document_bm25: 0.73
  document_cosine: 1.3
  local_match_if_long: 3.51
  clause_bm25_if_long: 3.49
  missing_terms: 4.38
  gained_terms: 3.78
  gained_clause: 2.89
  gained_match: 1.18
  cosine_to_last: 1.16
  other_document_if_long: 1.57
  shared_name_if_short: 1.83
  mentions_subject: 1.2
  subject_sentence: 1.86
  shared_name: 2.49
  name_sentence: 1.8
  mentions_chain_subject: 0.62
  title_in_chain: 0.64
  mentions_topic: 0.41
  fact_link: 0.77
  asked_link: 0.04
  onward_fact: 0.46
  anchored_link: 0.69
stop:
  bias: 2.34
  chain_length: 2.4
  question_length: -2.33
  covered: 2.28
  best_cosine: 4.6
  long_documents: 7.42
