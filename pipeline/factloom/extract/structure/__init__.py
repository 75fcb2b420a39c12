"""What a document's own structure says, whichever extractor reads its prose.

`headers` and `front_matter` find fields, `links` finds links, and `keys` knows what the usual keys mean. `identity`
names the document, `facts` reads each field and link, and `entry` puts the result in the document's ledger entry.
"""
