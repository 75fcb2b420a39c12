"""Work out which entity each name and pronoun of a document refers to."""
