"""Ordinary words, which are often capitalised without being names."""

from factloom.core.caches import shared_cache
from factloom.extract.rules.words.grammar import BASE_VERBS, FUNCTION_WORDS, is_past, word_set
from factloom.text.dates import MONTHS, WEEKDAYS

CALENDAR = frozenset([*MONTHS, *WEEKDAYS, *(day + "s" for day in WEEKDAYS)]) | word_set(
    "christmas easter thanksgiving mon tue tues thu thurs fri"
)
INTERJECTIONS = word_set("""
    ah aha alas alright aw awesome aww btw bye cheers congrats congratulations cool damn dear eh fyi gonna goodbye gosh
    gotcha gotta ha haha hello hey hi hmm hooray huh hurrah lol nah nay nope o oh ok okay omg ooh oops ouch phew please
    regards sorry thanks ugh uh um wanna welcome whoa wow yay yea yeah yep yes yikes yo yum yup
""")
NUMBERS = word_set("""
    one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty sixty seventy
    eighty ninety hundred thousand million billion dozen half first second third fourth fifth sixth seventh eighth
    ninth tenth
""")
NATIONALITIES = word_set("""
    afghan african albanian algerian american anglican anglo arab arabic argentine argentinian armenian asian australian
    austrian bangladeshi basque belarusian belgian bengali bolivian bosnian brazilian british buddhist bulgarian burmese
    byzantine cambodian canadian catalan catholic celtic chilean chinese christian colombian croatian cuban czech danish
    democrat democratic dutch egyptian english estonian ethiopian european filipino finnish flemish french georgian
    german ghanaian greek haitian hebrew hindi hindu hispanic hungarian icelandic indian indonesian iranian iraqi irish
    islamic israeli italian jamaican japanese jew jewish jordanian kenyan korean kurdish latin latino latvian lebanese
    libyan lithuanian malaysian mexican mongolian moroccan muslim nepali nigerian nordic norwegian ottoman pakistani
    palestinian persian peruvian philippine polish portuguese protestant qatari republican roman romanian russian saudi
    scandinavian scottish serbian singaporean slovak slovenian somali soviet spanish sudanese swedish swiss syrian
    taiwanese tamil thai tunisian turkish ugandan ukrainian uruguayan venezuelan victorian vietnamese welsh yugoslav
    lankan rican zealander
""")
COMPASS = word_set("""
    north south east west northern southern eastern western central northeast northwest southeast southwest upper lower
    middle new old greater northeastern northwestern southeastern southwestern
""")
# Abbreviations of common nouns, and the labels of a page or a form.
LABELS = word_set("""
    ad ads advertisement agenda ai am api apis appendix article attendees author bc bce bst cc ce cet chapter click
    comment comments conclusion contact contents copyright cpu credit credits ct date day description diy dvd edt email
    episode error est et example faq fig figure from game gb gdp gmt gpu hd hr id image images info internet
    introduction ip ipo item kb link llm llms location mb menu name nb news newsletter no note notes overview page part
    pc pcs pdf phase phd phone photo photos pm pr ps pst pt q1 q2 q3 q4 question r&d re related round season section
    source sources status step subject summary table tb tip title topic total tv tvs type ui update updated url usb usd
    utc version video vol volume vr warning week wi-fi year answer action decision owner photograph illustration vpn
""")
_ORDINARY = word_set("""
    able absolute access account accord act actual addition advice age air amaze analysis animal anxiety area art attack
    attention available average bad bank base beautiful beauty best better big black blue body book bottom box boy brand
    bright budget business busy camp capital car care case cash cause certain chance change charge cheap child children
    city class clean clear climate close code coffee cold college color colour common community company competition
    content cook cost country couple course court crazy crime critic crowd culture current customer daily damage dance
    dark data dead deal death debt deep defense demand detail different difficult dinner display doubt download dream
    due early easy economy education effort employee end energy enough entire event evidence exact excellent exercise
    experience expert extra eye fact fair faith family famous fan fantastic fast fear female field figure film final
    fine fire fit folk food football force foreign form former free fresh friend front full fun funny future general
    gift girl glad global goal gold good government grab great green ground group growth guess guest guy hand hang happy
    hard health heat heavy high history hold holiday home honest hot hour house huge human idea important income
    industry inflation information initial injury insurance interest international issue job joy key kid kind knowledge
    lack land language large late latest law legal level life light line list little local lot loud low luck lucky lunch
    machine main major male man market match matter media medical meeting member memory men message military mind minute
    model modern moment money month morning movie multiple music nation national native natural nature nice night normal
    notable number official oil online order original pain paper parent party peace people perfect performance person
    personal pet pick picture place plan plenty plus point police policy political politics poor popular population
    positive possible post power practice present press pressure pretty previous price privacy private problem process
    product profit program progress project proud public quality quick quiet race rain rate ready real reason recent
    record red regular research response rest result revenue rich right risk road room rule sad safe safety sale same
    school science score screen search security senior sense serious service shop short side silence similar simple
    single site size sleep small smart snow social software song sound space special speed sport spread staff standard
    state stock story strange street stress strong student stuff style success summer super suppose sure surprise sweet
    system tax tea team tech technology term test thing time top tough trade traffic travel treat trouble true truth
    typical unknown usual user value various view voice war warm water way weather weekend white whole wild winter woman
    women wonder wonderful word world worse worst worth wrong young youth
""")
_COMMON = _ORDINARY | BASE_VERBS | FUNCTION_WORDS | INTERJECTIONS | NUMBERS | LABELS | COMPASS
_COMMON_ENDINGS = tuple(
    word_set("tion tions sion sions ment ments ness ity ities ous ful less able ible ical ists ism")
)
_ADVERB_ENDINGS = tuple(word_set("ally tly sly dly ely gly fully arly rly ably ibly kly nly rily hly wly ply"))
_SUFFIXES = (("s", ""), ("es", ""), ("ies", "y"), ("ing", ""), ("ing", "e"), ("ers", ""), ("ers", "e"), ("ors", ""))


@shared_cache(50_000)
def is_common(word: str) -> bool:
    """Whether a lower-case word is ordinary English, by the list or by its ending."""
    if word in _COMMON or word.endswith(_COMMON_ENDINGS) or is_modifier(word):
        return True
    if "-" in word:
        return all(map(is_common, word.split("-")))
    return any(word.endswith(suffix) and word[: -len(suffix)] + stem in _COMMON for suffix, stem in _SUFFIXES)


def is_modifier(word: str) -> bool:
    """Whether a word is an adverb or a participle, as in "Luckily Alice" and "Asked Alice"."""
    if word.endswith("ing"):
        return len(word) > 7 or any(stem in _COMMON for stem in (word[:-3], word[:-3] + "e", word[:-4]))
    return word.endswith(_ADVERB_ENDINGS) or (is_past(word) and (len(word) > 6 or not word.endswith("ed")))


def is_nationality(phrase: str) -> bool:
    """Whether a phrase names a people, as "Dutch", "South Koreans" and "Anglo-Irish" do."""
    *leading, last = phrase.replace("-", " ").split() or [""]
    known = last in NATIONALITIES or last.removesuffix("s") in NATIONALITIES
    return known and all(word in NATIONALITIES or word in _NATIONALITY_LEADS for word in leading)


_NATIONALITY_LEADS = COMPASS | word_set("native sri puerto costa ancient black")
