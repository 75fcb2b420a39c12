# The weights of local search's features: at a chain's first step, at later steps, and for stopping.
first:
  bm25: 8.4
  cosine: 5.4
  named_subject: 5.1
  title_in_question: 0.8
later:
  bm25: -4.7
  cosine: 7.9
  named_subject: 1.5
  title_in_question: 2.9
  missing_terms: 5.6
  gained_terms: 4.7
  mentions_subject: 2.4
  subject_sentence: 0.7
  shared_name: 6.1
  mentions_chain_subject: 2.4
  title_in_chain: 2.2
  cosine_to_last: 1.8
stop:
  bias: 3.0
  chain_length: 1.0
  question_length: -1.0
  covered: 4.0
