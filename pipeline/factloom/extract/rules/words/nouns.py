"""Nouns that say what kind of thing a name stands for."""

from factloom.extract.rules.words.grammar import ARTICLES, POSSESSIVES, is_adverb, word_set
from factloom.extract.rules.words.vocabulary import is_common
from factloom.text.names import HONORIFICS, LEGAL_SUFFIXES

PERSON, ORGANIZATION, PLACE = "person", "organization", "place"
PRODUCT, WORK, EVENT, PROJECT = "product", "work", "event", "project"

KIN = word_set("""
    ancestor aunt boyfriend brother child cousin daughter descendant ex-husband ex-wife father fiance fiancee fiancé
    fiancée friend girlfriend granddaughter grandfather grandmother grandson half-brother half-sister husband mother
    nephew niece sister son son-in-law spouse stepfather stepmother uncle widow wife colleague teammate mentor pupil
    apprentice successor predecessor
""")
STAFF = word_set("""
    accountant analyst consultant designer developer economist employee engineer executive intern lecturer nurse
    professor programmer recruiter reporter researcher scientist spokesman spokesperson spokeswoman strategist
    technician
""")
OFFICES = word_set("""
    ambassador attorney ceo cfo chair chairman chairwoman chancellor chief cio cmo co-founder coach cofounder
    commander commissioner congressman congresswoman coo coordinator correspondent counsel cto dean director editor
    founder governor judge manager mayor minister officer premier president prosecutor representative secretary senator
    speaker treasurer vice-president vp svp evp
""")
NOBILITY = word_set("""
    archbishop baron baroness bishop count countess duchess duke earl emperor empress king lady lord marquess pope
    prince princess queen sultan tsar viscount
""")
_OCCUPATIONS = word_set("""
    activist actor actress adviser advisor architect artist assistant astronaut athlete author banker billionaire
    biologist boss boxer businessman businesswoman captain chef chemist clerk comedian composer cricketer critic cyclist
    dancer defender diplomat doctor drummer entrepreneur filmmaker footballer goalkeeper guitarist historian inventor
    journalist lawyer man mathematician midfielder musician novelist painter philosopher photographer physician
    physicist pianist pilot pitcher playwright poet politician priest quarterback racer rapper scholar screenwriter
    sculptor singer singer-songwriter soldier songwriter striker student surgeon swimmer teacher woman wrestler writer
    bassist cartoonist choreographer cinematographer columnist essayist keyboardist lyricist saxophonist skier violinist
    vocalist
""")
PERSON_NOUNS = KIN | STAFF | OFFICES | NOBILITY | _OCCUPATIONS
# An organization can be each of these too.
ROLES = PERSON_NOUNS | word_set("""
    head leader owner member partner creator maker publisher producer supplier customer client subsidiary division
    investor sponsor rival competitor capital star player host operator manufacturer distributor parent
""")
TITLES = (
    HONORIFICS
    | OFFICES
    | word_set("""
        admiral adm aunt capt captain col colonel detective doctor gen general gov inspector justice lieutenant lt madam
        madame master messrs rep reverend sen sergeant sgt uncle executive analyst engineer leader
    """)
)
ROLE_MODIFIERS = word_set("""
    acting assistant associate chief current defence defense deputy district executive finance financial foreign former
    general head interim late lead legal longtime managing marketing new operating prime principal product senior
    technical technology then vice commercial revenue security information science sales communications ex commerce
    treasury majority minority creative global research policy
""")

CORPORATE_HEADS = word_set("""
    airlines airways analytics associates bank brands capital communications electric electronics energy enterprises
    entertainment foods group holdings industries insurance laboratories labs logistics media motors partners
    pharmaceuticals pictures productions records robotics securities shipping software solutions studios systems
    technologies ventures
""") | (LEGAL_SUFFIXES - {"sa", "ab"})
MEMBERSHIP_HEADS = word_set(
    "alliance association club coalition congress federation league movement party society union"
)
INSTITUTION_HEADS = word_set("""
    academy administration agency army assembly authority board bureau college commission committee corps council court
    department fc force foundation government hospital institute institution ministry museum navy office orchestra
    organisation organization parliament police polytechnic reserve school senate service trust university
""")
_PLACE_HEADS = word_set("""
    airport avenue basin bay beach boulevard bridge canal canyon castle cathedral coast county creek desert district
    empire forest gulf harbor harbour highway island islands isle kingdom lake mountain mountains municipality oblast
    ocean parish peninsula prefecture province region republic river road sea square stadium strait street territory
    township valley village
""")
_EVENT_HEADS = word_set("""
    battle championship championships conference crisis cup election expo festival marathon massacre olympics prix
    revolution siege summit tournament war
""")
HEAD_TYPES = {
    **dict.fromkeys(CORPORATE_HEADS | MEMBERSHIP_HEADS | INSTITUTION_HEADS, ORGANIZATION),
    **dict.fromkeys(_PLACE_HEADS, PLACE),
    **dict.fromkeys(_EVENT_HEADS, EVENT),
    **dict.fromkeys(("project", "initiative", "programme"), PROJECT),
}
LEADING_TYPES = {**dict.fromkeys(word_set("lake mount cape river"), PLACE), "project": PROJECT, "hurricane": EVENT}
ALSO_SURNAMES = word_set("bank beach bridge castle church forest hall house lake park post street")
# These end names of several types, or of none that is listed, but never a person's.
THING_HEADS = frozenset(HEAD_TYPES) | word_set("""
    act agreement award awards band building center centre channel church city convention day division edition games
    hall hotel house journal library line magazine medal network news order park plan post press prize program railway
    report series show state states station store studio system team theater theatre times tour tower town treaty united
""")

_ORGANIZATION_NOUNS = word_set("""
    agency airline association automaker band bank business charity club college company conglomerate consultancy
    corporation firm institute insurer label manufacturer nonprofit organisation organization party regulator retailer
    school start-up startup subsidiary team university
""")
_PLACE_NOUNS = word_set("""
    borough city commune country county district hamlet island lake mountain municipality neighborhood neighbourhood
    province region river settlement suburb town township tributary village
""")
_WORK_NOUNS = word_set(
    "album book comedy documentary drama film movie musical novel opera poem single sitcom song thriller"
)
NOUN_TYPES = {
    **dict.fromkeys(PERSON_NOUNS - {"successor", "predecessor", "developer"}, PERSON),
    **dict.fromkeys(_ORGANIZATION_NOUNS, ORGANIZATION),
    **dict.fromkeys(_PLACE_NOUNS, PLACE),
    **dict.fromkeys(_WORK_NOUNS, WORK),
    **dict.fromkeys(word_set("aircraft camera car device drone laptop robot sensor smartphone vehicle"), PRODUCT),
    **dict.fromkeys(word_set("battle conference festival tournament war"), EVENT),
    **dict.fromkeys(word_set("project initiative"), PROJECT),
}


PARTS = word_set("area center centre coast corner heart part portion region section state suburbs")
_STRUCTURES = word_set("""
    airport arena bay bridge building castle cathedral church college community creek dam glacier hall hospital hotel
    house library locality monastery museum neighborhood palace park peak range reservoir school site stadium state
    station stream temple theatre university valley area canal canyon cemetery forest fort freeway highway hill isthmus
    monument mosque parish peninsula reef road street tower tunnel volcano waterfall wilderness zone
""")
_KINDS = word_set("""
    affiliate app application assistant boat brand broadcaster browser builder carrier chain channel character chip
    conductor console contractor cooperative currency database dealer disease drug duo engine epic episode exchange
    expert explorer farm format foundation framework franchise fund game genus group illustrator instrument journal lab
    laboratory language law league lender magazine marketplace medication merchant model network newsletter newspaper
    operator outlet planet platform podcast processor program programme protocol provider publication satellite seller
    series server service ship shop show software specialist species store studio supplier system tablet tool trader
    union utility vaccine vendor vessel website
""")
_OPINIONS = word_set("""
    amazing awesome bad beautiful best better big decent different enjoyable excellent fantastic favorite favourite fine
    fun good great huge ideal incredible interesting nice only other perfect poor proud real right same solid strong
    terrible terrific total tough true very wonderful worst wrong
""")
# These say nothing until it is said of what.
_RELATIVE = (
    KIN | OFFICES | word_set("head leader owner member partner parent man woman star player rival spokesperson host")
)
_AFTER_A_KIND = word_set(", . ; that which who for") | {""}


def is_site(noun: str) -> bool:
    """Whether a thing of this kind stays in one place."""
    return NOUN_TYPES.get(noun) == PLACE or noun in _STRUCTURES


def is_kind(noun: str) -> bool:
    return (
        noun in NOUN_TYPES
        or noun in ROLES
        or noun in _KINDS
        or is_site(noun)
        or noun.endswith(("ologist", "ician", "maker"))
    )


def is_informative(words: list[str], head: str, following: str) -> bool:
    """Whether a noun phrase says what a thing is, and not what the writer thinks of it.

    A rare noun is trusted only where the phrase clearly ends.
    """
    if not _OPINIONS.isdisjoint(words) or following in ("-", "/", "of") or following.startswith("@"):
        return False
    if not is_kind(head):
        is_rare = head.isalpha() and not is_common(head) and not head.endswith(("s", "ed", "ic"))
        is_plain = words[0] in ("a", "an") and not any(map(is_adverb, words))
        return (is_rare or head.endswith("ess")) and is_plain and following in _AFTER_A_KIND
    is_bare = len([word for word in words if word not in ARTICLES | POSSESSIVES]) == 1
    return not (is_bare and (words[0] == "the" or head in _RELATIVE or head in _KINDS))
