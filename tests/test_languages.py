"""A good model's reply to a paragraph in each of ten languages reaches the graph whole."""

from typing import NamedTuple

import pytest

from factloom import Document
from factloom.text.names import name_key, released_name_key
from loopback import replying, said
from support import check_invariants


class Paragraph(NamedTuple):
    """Each tells one story, on 12 June 2024, and the model gives every name in its base form.

    A person joined a firm on 15 March 2021. The firm has 1,250 staff, and raised a sum last year. It opened an office
    in a city three years ago. The person resigned yesterday.
    """

    text: str
    person: str
    firm: str
    city: str
    sum: str
    amount: int
    unit: str
    statement: str


PARAGRAPHS = {
    "Korean": Paragraph(
        "박서연은 2021년 3월 15일 한빛소프트에 입사했다. "
        "한빛소프트의 직원은 1,250명이며 작년에 3억 4000만 원을 유치했다. "
        "회사는 3년 전 부산에서 사무소를 열었다. 박서연이 어제 사임했다.",
        *("박서연", "한빛소프트", "부산", "3억 4000만 원", 340_000_000, "원"),
        "박서연은 2024년 6월 11일 한빛소프트에서 사임했다.",
    ),
    "Thai": Paragraph(
        "สมศรี ใจดีเข้าทำงานที่บริษัทแสงทองเมื่อวันที่ ๑๕ มีนาคม พ.ศ. ๒๕๖๔\n\nบริษัทแสงทองมีพนักงาน 1,250 คน "
        "และระดมทุนได้ 340 ล้านบาทเมื่อปีที่แล้ว\n\nบริษัทเปิดสำนักงานที่เชียงใหม่เมื่อสามปีก่อน\n\nสมศรี ใจดีลาออกเมื่อวานนี้",
        *("สมศรี ใจดี", "บริษัทแสงทอง", "เชียงใหม่", "340 ล้านบาท", 340_000_000, "บาท"),
        "สมศรี ใจดีลาออกจากบริษัทแสงทองเมื่อวันที่ 11 มิถุนายน 2567",
    ),
    "Arabic": Paragraph(
        "انضمت ليلى حدّاد لشركة النور في ١٥ آذار ٢٠٢١. ويعمل بشركة النور ١٬٢٥٠ موظفاً، وقد جمعت ٣٤٠ مليون درهم "
        "العام الماضي. وافتتحت الشركة مكتباً بالإسكندرية قبل ثلاث سنوات. واستقالت ليلى حداد أمس.",
        *("ليلى حداد", "شركة النور", "الإسكندرية", "٣٤٠ مليون درهم", 340_000_000, "درهم"),
        "استقالت ليلى حداد من شركة النور في 11 يونيو 2024.",
    ),
    "Hindi": Paragraph(
        "मीरा जोशी १५ मार्च २०२१ को सूर्या टेक में शामिल हुईं। सूर्या टेक में 1,250 कर्मचारी हैं और उसने पिछले साल "
        "34 करोड़ रुपये जुटाए। कंपनी ने तीन साल पहले पुणे में दफ़्तर खोला। मीरा जोशी ने कल इस्तीफ़ा दे दिया।",
        *("मीरा जोशी", "सूर्या टेक", "पुणे", "34 करोड़ रुपये", 340_000_000, "रुपये"),
        "मीरा जोशी ने 11 जून 2024 को सूर्या टेक से इस्तीफ़ा दिया।",
    ),
    "Russian": Paragraph(
        "Ольгу Лебедеву приняли в «Северную верфь» 15 марта 2021 года. На «Северной верфи» работают 1 250 человек, "
        "а в прошлом году она привлекла 340 млн рублей. Три года назад компания открыла офис в Самаре. "
        "Вчера стало известно об отставке Ольги Лебедевой.",
        *("Ольга Лебедева", "Северная верфь", "Самара", "340 млн рублей", 340_000_000, "рублей"),
        "Ольга Лебедева ушла из «Северной верфи» 11 июня 2024 года.",
    ),
    "Turkish": Paragraph(
        "IRMAK IŞIK, 15 Mart 2021'de Yıldız Lojistik'e katıldı. Yıldız Lojistik'in 1.250 çalışanı var ve şirket geçen "
        "yıl 3,4 milyar lira topladı. Şirket üç yıl önce İZMİR'de ofis açtı. Irmak Işık dün istifa etti.",
        *("Irmak Işık", "Yıldız Lojistik", "İzmir", "3,4 milyar lira", 3_400_000_000, "lira"),
        "Irmak Işık 11 Haziran 2024'te Yıldız Lojistik'ten istifa etti.",
    ),
    "German": Paragraph(
        "Jana Böhm kam am 15. März 2021 zur Badischen Glashütte. Die Badische Glashütte hat 1.250 Beschäftigte und "
        "nahm im vergangenen Jahr 1,2 Mrd. Euro ein. Vor drei Jahren eröffnete sie ein Büro in Lübeck. "
        "Jana Böhms Rücktritt kam gestern.",
        *("Jana Böhm", "Badische Glashütte", "Lübeck", "1,2 Milliarden Euro", 1_200_000_000, "Euro"),
        "Jana Böhm trat am 11. Juni 2024 bei der Badischen Glashütte zurück.",
    ),
    "French": Paragraph(
        "Élise Marchand a rejoint l'Atelier Vauban le 15 mars 2021. L'Atelier Vauban compte 1\u202f250 salariés et a "
        "levé 3,4 M€ l'année dernière. Il y a trois ans, l'entreprise a ouvert un bureau près d'Orléans. "
        "La démission d'Élise Marchand est tombée hier.",
        *("Élise Marchand", "Atelier Vauban", "Orléans", "3,4 M€", 3_400_000, "€"),
        "Élise Marchand a démissionné de l'Atelier Vauban le 11 juin 2024.",
    ),
    "Chinese": Paragraph(
        "王芳于二〇二一年三月十五日加入海川电子。海川电子有一千二百五十名员工，去年融资3.4亿元。"
        "公司三年前在成都开设了办事处。王芳昨天辞职。",
        *("王芳", "海川电子", "成都", "3.4亿元", 340_000_000, "元"),
        "王芳于2024年6月11日从海川电子辞职。",
    ),
    "Japanese": Paragraph(
        "佐藤花子は令和3年3月15日にミナト電機へ入社した。ミナト電機の従業員は１，２５０人で、昨年3億4000万円を調達した。"
        "同社は3年前に札幌で事務所を開いた。佐藤花子は昨日辞任した。",
        *("佐藤花子", "ミナト電機", "札幌", "3億4000万円", 340_000_000, "円"),
        "佐藤花子は2024年6月11日にミナト電機を辞任した。",
    ),
}


def indexed(index, server, paragraph, *facts, entities=None):
    names = {paragraph.person: "person", paragraph.firm: "organization", paragraph.city: "place"}
    server.respond = replying(*facts, entities=names | (entities or {}))
    return index.add([Document(id="news", date="2024-06-12", text=paragraph.text)])


@pytest.mark.parametrize("paragraph", PARAGRAPHS.values(), ids=PARAGRAPHS)
def test_a_right_reply_is_kept_whole(model_index, server, paragraph):
    _, person, firm, city, money, amount, unit, statement = paragraph
    result = indexed(
        model_index,
        server,
        paragraph,
        said(person, "was_onboarded_at", firm, 1, valid_from="2021-03-15"),
        said(firm, "staff_count", "1250", 2),
        said(firm, "raised", money, 2, valid_from="2023"),
        said(firm, "opened_office_in", city, 3, valid_from="2021"),
        said(person, "gave_notice_to", firm, -1, valid_from="2024-06-11", statement=statement),
    )
    assert result.dropped == {}
    facts = {fact.relation: fact for fact in model_index.facts().facts}
    assert {relation: (fact.subject, fact.object, fact.valid_from) for relation, fact in facts.items()} == {
        "was_onboarded_at": (person, firm, "2021-03-15"),
        "staff_count": (firm, 1250, None),
        "raised": (firm, money, "2023"),
        "opened_office_in": (firm, city, "2021"),
        "gave_notice_to": (person, firm, "2024-06-11"),
    }
    assert facts["raised"].properties == {"amount": amount, "unit": unit}
    assert facts["gave_notice_to"].statement == statement
    assert [list(facts[name].inferred) for name in ("was_onboarded_at", "raised")] == [[], ["valid_from"]]
    assert {entity.name for entity in model_index.entities().entities} == {person, firm, city}
    assert person in {entity.name for entity in model_index.search(statement).entities}
    check_invariants(model_index)


@pytest.mark.parametrize("paragraph", PARAGRAPHS.values(), ids=PARAGRAPHS)
def test_inventions_are_dropped(model_index, server, paragraph):
    stranger = paragraph.person[::-1].title()
    english = f"{paragraph.person} has handed in a resignation and will leave the company."
    result = indexed(
        model_index,
        server,
        paragraph,
        said(stranger, "knows", paragraph.person, 1),
        said(paragraph.firm, "staff_count", "4700", 2),
        said(paragraph.firm, "opened_office_in", paragraph.city, 3, valid_from="2016-09-02", statement=english),
        entities={stranger: "person"},
    )
    assert [(fact.relation, fact.valid_from) for fact in model_index.facts().facts] == [("opened_office_in", None)]
    assert result.dropped == {
        "names not in the text": 1,
        "facts not in the text": 2,
        "dates not in the text": 1,
        "statements in another language": 1,
    }


@pytest.mark.parametrize(
    ("one", "other"),
    [("KIZILAY", "Kızılay"), ("İNCİ", "İnci"), ("مُحَمَّد", "محمد"), ("한빛 소프트", "한빛소프트"), ("بند ٣", "بند 3")],
)
def test_two_spellings_of_a_name_have_one_key(one, other):
    assert name_key(one) == name_key(other)


@pytest.mark.parametrize(("one", "other"), [("मीना", "मोना"), ("மாலா", "மீலா"), ("ปิติ", "ปีติ"), ("ハン", "パン")])
def test_a_vowel_sign_or_a_voicing_mark_tells_names_apart(one, other):
    assert name_key(one) != name_key(other)


def test_the_released_keys_are_still_to_be_had():
    names = ["The Acme Corp.", "Dr. José Núñez", "Kızılay", "मीना", "한빛소프트", "海川"]
    assert list(map(released_name_key, names)) == ["acme", "jose nunez", "kızılay", "म न", "한빛소프트", "海 川"]


def test_a_listed_name_is_not_taken_for_a_form_of_another(model_index, server):
    people = {"Орлов": "person", "Орлова": "person", "Тула": "place"}
    server.respond = replying(said("Орлова", "lives_in", "Тула", 2), entities=people)
    model_index.add([Document(id="a", text="Орлов уехал из города. Орлова осталась жить в Туле.")])
    assert {entity.name: entity.mentions for entity in model_index.entities().entities} == dict.fromkeys(people, 1)


def test_a_name_is_no_short_form_of_another_that_shares_its_syllables(model_index, server):
    people = {"김민수": "person", "김수": "person", "한빛": "organization"}
    server.respond = replying(
        said("김민수", "works_at", "한빛", 1), said("김수", "works_at", "한빛", 2), entities=people
    )
    model_index.add([Document(id="ko", text="김민수는 한빛에서 일한다. 김수도 한빛에서 일한다.")])
    assert {entity.name for entity in model_index.entities().entities} == people.keys()
