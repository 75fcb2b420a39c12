"""Given names and places that a reader knows without being told."""

from factloom.extract.rules.words.grammar import word_set

MEN = word_set("""
    aaron abdul adam ahmed alan albert alexander alfred ali andre andrew andy anthony antonio arthur ben benjamin
    bernard bill billy bob bobby brad brandon brian bruce bruno carl carlos charles charlie christopher colin craig dan
    daniel danny dave david dennis derek diego donald doug douglas ed eddie edward eric erik ernest ethan felix fernando
    francis francisco frank franz fred frederick friedrich gabriel gary george gerald giovanni graham greg gregory hans
    harold harry henri henry howard hugh hugo ian ibrahim isaac ivan jack jacob jacques jake james jared jason javier
    jeff jeffrey jeremy jerry jim jimmy joe joel johann john johnny jon jonathan jorge jose josé joseph josh joshua juan
    justin karl keith ken kenneth kevin kyle larry lars leo leonard liam louis lucas luis luke manuel marc marco marcus
    mario mark martin matt matthew michael miguel mike mohamed mohammed muhammad nathan neil nicholas nick nicolas noah
    oliver omar otto pablo patrick paul pedro pete peter phil philip pierre rafael rahul raj ralph raymond richard rick
    rob robert roberto roger ron ronald roy ryan samuel scott sean sergei simon stefan stephen steve steven ted thomas
    tim timothy todd tom tommy tony travis trevor tyler victor vincent vladimir walter wayne wilhelm william
""")
WOMEN = word_set("""
    abigail aisha alexandra alice alicia amanda amelia amy ana angela ann anna anne annie barbara beth betty carol
    caroline catherine chloe christina christine claire clara claudia cynthia deborah diana diane donna dorothy eleanor
    elena elizabeth ellen emily emma erin eva fatima fiona hannah heather helen irene isabel isabella jane janet
    jennifer jenny jessica jill joan joanna judith judy julia julie karen kate katherine kathleen katie laura lauren
    linda lisa louise lucy margaret maria marie martha mary maya megan melissa michelle monica nancy natalie nicole nina
    olga olivia pamela patricia rachel rebecca rita ruth sally samantha sandra sara sarah sharon sophia sophie stephanie
    susan teresa theresa tina vanessa wendy zoe
""")
GIVEN_NAMES = MEN | WOMEN | word_set("alex casey chris dana jamie jean jesse jordan kelly kim lee pat robin sam taylor")

COUNTRIES = word_set("""
    africa america antarctica asia europe north_america south_america latin_america middle_east caribbean scandinavia
    afghanistan albania algeria angola argentina armenia australia austria azerbaijan bahrain bangladesh belarus belgium
    bolivia bosnia botswana brazil britain bulgaria cambodia cameroon canada chile china colombia congo costa_rica
    croatia cuba cyprus czechia czechoslovakia denmark ecuador egypt england estonia ethiopia fiji finland france
    germany ghana great_britain greece guatemala haiti honduras hungary iceland india indonesia iran iraq ireland israel
    italy jamaica japan kazakhstan kenya korea kuwait laos latvia lebanon libya lithuania luxembourg malaysia mali malta
    mexico mongolia morocco mozambique myanmar namibia nepal netherlands new_zealand nicaragua nigeria north_korea
    northern_ireland norway oman pakistan palestine panama paraguay peru philippines poland portugal puerto_rico qatar
    romania russia rwanda saudi_arabia scotland senegal serbia singapore slovakia slovenia somalia south_africa
    south_korea soviet_union spain sri_lanka sudan sweden switzerland syria taiwan tanzania thailand tunisia turkey
    uganda uk ukraine united_arab_emirates united_kingdom united_states uruguay us usa uzbekistan venezuela vietnam
    wales yemen yugoslavia zambia zimbabwe
""")
PLACES = COUNTRIES | word_set("""
    alabama alaska arizona arkansas california colorado connecticut delaware florida hawaii idaho illinois indiana
    iowa kansas kentucky louisiana maine maryland massachusetts michigan minnesota mississippi missouri montana
    nebraska nevada new_hampshire new_jersey new_mexico new_york north_carolina north_dakota ohio oklahoma oregon
    pennsylvania rhode_island south_carolina south_dakota tennessee texas utah vermont west_virginia wisconsin wyoming
    alberta british_columbia ontario quebec queensland new_south_wales bavaria amsterdam athens atlanta baltimore
    bangkok beijing berlin boston brussels budapest buenos_aires cairo cape_town chicago copenhagen dallas delhi
    denver detroit dubai dublin edinburgh geneva glasgow hamburg helsinki hong_kong istanbul jakarta jerusalem kyiv
    lagos las_vegas lisbon london los_angeles madrid manchester melbourne mexico_city miami montreal moscow mumbai
    munich nairobi new_delhi new_orleans new_york_city oslo paris philadelphia prague rome san_diego san_francisco
    seattle seoul shanghai stockholm sydney tehran tel_aviv tokyo toronto vancouver vienna warsaw zurich
""")
# Each is a place after "in", and may be a person elsewhere.
PLACES_OR_PEOPLE = word_set(
    "austin chad charlotte florence georgia houston jordan lincoln victoria virginia washington"
)
