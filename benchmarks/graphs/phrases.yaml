# Ways to word a relation, from which training questions are composed. A model wrote them. `^` reads one backwards, and
# `{}` is the thing that it is read from. Each entry has up to four lists, separated by `|` within a list:
#   nouns for its ends ("the father of A");  what kind of thing they are;  what is true of them;  whole questions
# `stored` is the name that a relation has in the second Re-DocRED graph, where `^` turns its facts round.
northwind:
  SUPPLIES: [products|goods, products|items, "are supplied by {}|come from {}|we buy from {}", "What does {} supply?|Which products does {} provide?|What does {} deliver?"]
  ^SUPPLIES: [supplier|vendor, suppliers|companies|vendors, "supply {}|provide {}|make {}", "Who supplies {}?|Who makes {}?"]
  PART_OF: [category|product group, categories, "include {}|contain {}", "Which category is {} in?|What category does {} belong to?"]
  ^PART_OF: [products, products|items, "are in {}|belong to {}|are part of {}|are in the {} category", "What is in {}?"]
  PURCHASED: [orders|purchases, orders, "were placed by {}|were purchased by {}|came from {}", "Which orders did {} place?|What orders has {} made?"]
  ^PURCHASED: [customer|buyer|client, customers|clients|companies, "placed {}|purchased {}|made {}", "Who placed {}?|Who paid for {}?"]
  ORDERS: [products|items, products|items, "are in {}|were ordered in {}|appear on {}", "What was ordered in {}?|Which products does {} contain?"]
  ^ORDERS: [orders, orders, "include {}|contain {}|were for {}", "In which orders does {} appear?"]
  SOLD: [orders|sales, orders, "were taken by {}|were sold by {}|were processed by {}", "Which orders did {} take?|Which orders did {} process?"]
  ^SOLD: [seller|salesperson, employees|staff, "sold {}|took {}|processed {}|dealt with {}", "Who sold {}?|Who was responsible for {}?"]
  REPORTS_TO: [manager|boss|supervisor, employees|people, "manage {}|supervise {}", "Who does {} report to?|Who manages {}?"]
  ^REPORTS_TO: [direct reports|subordinates, employees|people, "report to {}|work under {}", "Who reports to {}?|Who does {} manage?"]
  PURCHASED ORDERS: ["", products|items, "were bought by {}|were ordered by {}", "What did {} buy?|Which products has {} purchased?|Which products did {} order?"]
  ^ORDERS ^PURCHASED: [buyers, customers|clients, "bought {}|ordered {}|have purchased {}", "Who bought {}?"]
  SOLD ORDERS: ["", products, "were sold by {}", "Which products did {} sell?"]
  ^ORDERS ^SOLD: ["", employees, "sold {}", "Which employees have sold {}?"]
  SOLD ^PURCHASED: [customers, customers, "were served by {}", "Which customers did {} sell to?"]
  PURCHASED ^SOLD: ["", employees, "sold to {}|served {}", ""]
  ^PART_OF ^SUPPLIES: [suppliers, suppliers, "supply {}|offer {}", "Who supplies {}?"]
  SUPPLIES PART_OF: ["", categories, "are supplied by {}", "Which categories does {} supply?"]
  country: [country, countries, "", "Which country is {} in?|In what country is {} based?"]
  ^country: ["", "", "are in {}|are based in {}|are from {}|are located in {}", ""]
  city: [city|town, cities, "", "Which city is {} in?|Where is {} located?"]
  ^city: ["", "", "are in {}|are based in {}|are located in {}", ""]
  shipCountry: [destination country|shipping country, countries, "", "To which country was {} shipped?"]
  ^shipCountry: ["", orders, "were shipped to {}|went to {}|were sent to {}", ""]
  shipCity: [destination city|ship city, cities, "", "Which city was {} delivered to?"]
  ^shipCity: ["", orders, "were shipped to {}|were delivered to {}", ""]
  unitPrice: [price|unit price|cost, prices, "", "How much does {} cost?"]
  unitsInStock: [stock|units in stock|inventory, "", "", "How many units of {} are in stock?"]
  reorderLevel: [reorder level, "", "", ""]
  ^reorderLevel: ["", products, "have a reorder level of {}", ""]
  phone: [phone number|telephone, "", "", ""]
  contactName: [contact|contact name|contact person, "", "", "Who is the contact at {}?"]
  ^contactTitle: ["", "", "have the contact title {}|have a {} as their contact", ""]
  title: [title|job title|position, "", "", ""]
  ^title: ["", employees, "have the title {}|work as {}", ""]
  address: [address|street address, "", "", ""]
  freight: [freight|freight charge, "", "", ""]
  orderDate: [order date|date, "", "", "When was {} placed?|When was {} ordered?"]
  shippedDate: [shipping date, "", "", "When was {} shipped?|When did {} ship?"]
  hireDate: [hire date, "", "", "When was {} hired?"]
  birthDate: [birthday|date of birth, "", "", "When was {} born?"]
redocred:
  country: [country|nation, countries, "", "Which country is {} in?|In what country does {} lie?|Where is {}?"]
  ^country: ["", places|things, "are in {}|lie in {}", ""]
  country of citizenship: [nationality|citizenship|home country, countries, "", "Which country is {} from?|Where is {} from?"]
  ^country of citizenship: [citizens|nationals, people, "are from {}|are citizens of {}|come from {}", "Who comes from {}?"]
  performer: [performer|singer|artist, artists|musicians, "performed {}|sang {}|recorded {}", "Who sang {}?|Who performed {}?"]
  ^performer: [songs|recordings, songs|albums, "were performed by {}|were recorded by {}", "What did {} record?|What did {} perform?"]
  publication date: [release date|publication date, "", "", "When was {} released?|When did {} come out?|When was {} published?"]
  member of: [group|band, groups|organizations, "have {} as a member", "What is {} a member of?|Which group does {} belong to?"]
  ^member of: [members, people|members, "belong to {}|are members of {}|are in {}", "Who is in {}?"]
  date of birth: [birthday|date of birth|birth date, "", "", "When was {} born?"]
  date of death: [date of death, "", "", "When did {} die?|When did {} pass away?"]
  place of birth: [birthplace|hometown|place of birth, cities|places, "", "Where was {} born?|In which city was {} born?"]
  ^place of birth: [natives, people, "were born in {}", "Who was born in {}?"]
  place of death: [place of death, places, "", "Where did {} die?"]
  cast member: [cast|actors|stars, actors|people, "starred in {}|acted in {}|appear in {}", "Who played in {}?"]
  ^cast member: [films, films|movies|shows, "star {}|feature {}", "What did {} act in?|Which films was {} cast in?"]
  inception: [founding date, "", "", "When was {} founded?|When was {} established?"]
  record label: [label|record company, labels, "released {}|signed {}", "Which label is {} on?"]
  ^record label: ["", artists|albums, "are on the label {}|were released by {}", ""]
  sibling: [brother|sister|siblings, people, "are siblings of {}", ""]
  spouse: [wife|husband|spouse|partner, people, "married {}", "Who is {} married to?|Whom did {} marry?"]
  child: [son|daughter|children|child, people, "are children of {}", ""]
  father: [father, people, "fathered {}", ""]
  mother: [mother, people, "gave birth to {}", ""]
  conflict: [wars|battles, wars|conflicts, "involved {}", "Which war did {} fight in?"]
  ^conflict: [combatants, people|units, "fought in {}|took part in {}", "Who fought in {}?"]
  owned by: [owner|proprietor, companies, "own {}", "Who owns {}?|Who is {} owned by?"]
  ^owned by: [holdings|properties, companies, "are owned by {}|belong to {}", "What does {} own?"]
  religion: [religion|faith, religions, "", "What does {} believe in?"]
  developer: [developer|studio, companies, "developed {}|built {}", "Who developed {}?"]
  ^developer: [games|software, games|programs, "were developed by {}", "What did {} develop?"]
  author: [author|writer, writers|people, "wrote {}", "Who wrote {}?|Who is {} by?"]
  ^author: [books|novels, books|works, "were written by {}", "What did {} write?"]
  director: [director|filmmaker, directors|people, "directed {}", "Who directed {}?"]
  ^director: [films, films|movies, "were directed by {}", "What did {} direct?"]
  composer: [composer, composers, "composed {}|wrote the music for {}", "Who composed {}?"]
  follows: [predecessor, works, "came before {}", "What does {} follow?"]
  ^follows: [successor|sequel, works, "follow {}|came after {}", "What follows {}?"]
  member of sports team: [team|club, teams|clubs, "fielded {}", "Which team does {} play for?|Who did {} play for?"]
  ^member of sports team: [players, players|athletes, "play for {}|are on {}", "Who played for {}?"]
  league: [league|division, leagues, "", "Which league does {} compete in?"]
  educated at: [school|alma mater|university, schools|universities, "educated {}", "Where did {} study?|Which college did {} attend?"]
  ^educated at: [alumni|graduates|students, people, "studied at {}|attended {}|graduated from {}", "Who studied at {}?"]
  employer: [employer, companies|organizations, "employ {}", "Where does {} work?|Who does {} work for?"]
  ^employer: [employees|staff, people, "work at {}|work for {}|are employed by {}", "Who works at {}?"]
  parent organization: [parent company|parent, companies, "control {}", ""]
  ^parent organization: [subsidiaries|divisions, companies, "are subsidiaries of {}", ""]
  head of government: [prime minister|leader, people, "governed {}|led {}", "Who governs {}?"]
  manufacturer: [maker|manufacturer, companies, "make {}|manufacture {}", "Who makes {}?"]
  ^manufacturer: [products, products|models, "are made by {}", "What does {} make?"]
  award received: [awards|prizes|honours, awards|prizes, "went to {}", "What did {} win?"]
  ^award received: [winners|recipients, people, "won {}|received {}", "Who won {}?"]
  official language: [language|official language, languages, "are spoken in {}", ""]
  member of political party: [party|political party, parties, "", "Which party does {} belong to?"]
  ^member of political party: [members|politicians, politicians, "belong to {}", ""]
  headquarters location: [headquarters|head office|seat, cities, "", "Where is {} based?|Where is {} headquartered?"]
  founded by: [founder|founders, people, "founded {}|started {}", "Who founded {}?|Who set up {}?"]
  ^founded by: ["", companies|organizations, "were founded by {}", "What did {} found?"]
  continent: [continent, continents, "", "On which continent is {}?"]
  capital: [capital|capital city, cities, "", ""]
  mouth of the watercourse: [mouth, rivers, "", "What does {} flow into?"]
  ^mouth of the watercourse: [tributaries, rivers|streams, "flow into {}", ""]
  characters: [characters, characters, "appear in {}", "Who appears in {}?"]
  part of: ["", things, "include {}|contain {}", "What is {} part of?"]
  ^part of: [parts|components, things, "are part of {}|make up {}", "What is part of {}?"]
stored:
  country: located_in_country
  country of citizenship: citizen_of
  performer: ^performs
  publication date: released_on
  member of: ^has_member
  date of birth: born_on
  date of death: died_on
  place of birth: born_in
  place of death: died_in
  cast member: ^acted_in
  inception: founded_on
  record label: signed_to
  sibling: sibling_of
  spouse: married_to
  child: has_child
  father: ^father_of
  mother: ^mother_of
  conflict: fought_in
  owned by: ^owns
  developer: developed_by
  author: ^wrote
  director: ^directed
  composer: composed_by
  member of sports team: on_team
  league: competes_in_league
  educated at: studied_at
  employer: works_at
  parent organization: subsidiary_of
  head of government: ^leads
  manufacturer: ^makes
  award received: won
  headquarters location: headquartered_in
  founded by: ^founded
  capital: ^capital_of
  mouth of the watercourse: flows_into
  characters: ^appears_in
