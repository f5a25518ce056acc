"""Words of dates that CLDR, as Babel carries it, lacks. Alternatives are parted by spaces; `_` stands for a space."""

import unicodedata

# A spelling, its kind and value, its language, and whether it was derived from another spelling.
Entry = tuple[str, str, object, str, bool]

# Languages that data is often written in. Their words outrank the same word in another language.
COMMON_LANGUAGES = frozenset(
    "af am ar az be bg bn bs ca cs cy da de el en es et eu fa fi fil fr ga gl gu he hi hr hu hy id is it "  # noqa: SIM905
    "ja ka kk km kn ko lo lt lv mk ml mn mr ms my nb ne nl nn no pa pl pt ro ru si sk sl sq sr sv sw ta "
    "te th tr uk ur uz vi zh".split()
)

# Twelve months a line, parted by commas.
MONTHS = {
    "en": ",febr,,,,,,,sept,,,",
    "de": "jän jänner jaenner,feber,mrz maerz mär,,,juno,julei,,,,,",
    "es": "en,febr,mzo,ab,my,,,ag agto,setiembre set sep sbre,obre,nbre,dbre",
    "fr": "jan,fév,mar,,,jun,jul juill,aoû,sep,,,",
    "nl": ",,mrt maa,,,,,,,,,",
    "pt": ",,marco,,,,,,,,,",
    "id": ",pebruari peb,,,,,,agt ags agust,,,nopember nop,",
    "ru": ",фев,мар,,,июн,июл,,сен,,ноя,",
    "ro": ",,,,,,,,,,noi,",
    "ar": "كانون_ثاني,,,ابريل إبريل,,يونيه,يوليه,اغسطس,,اكتوبر تشرين_أول,تشرين_ثاني,كانون_أول",
    "fa": ",,,آپریل,می,,جولای,آگوست,,,,",
    "he": ",,מרס,,,,,,,,,",
    "hi": ",फरवरी,,,,,,,सितम्बर,अक्तूबर अक्टूबर,नवम्बर,दिसम्बर",
    "bn": "জানুয়ারি,ফেব্রুয়ারি,,,,,,আগষ্ট অগাস্ট,,,,",
    "th": "มกรา,กุมภา,มีนา,เมษา,พฤษภา,มิถุนา,กรกฎา กรกฏาคม,สิงหา,กันยา,ตุลา,พฤศจิกา,ธันวา",
    "zh": "正月 元月,,,,,,,,,,,",
    "el": ",,Μάρτη,Απρίλη,Μάη Μαίου,,,,,,,",
    "uz": "yanvar,fevral,mart,aprel,may,iyun,iyul,avgust,sentyabr,oktyabr,noyabr,dekabr",
    "vi": "tháng_giêng tháng_một,tháng_hai,tháng_ba,tháng_tư,tháng_năm,tháng_sáu,tháng_bảy,tháng_tám,tháng_chín,"
    "tháng_mười,tháng_mười_một,tháng_mười_hai tháng_chạp",
}
CALENDAR_MONTHS = {
    "persian": (
        "فروردین حمل farvardin,اردیبهشت ثور ordibehesht,خرداد جوزا khordad,تیر سرطان tir,مرداد امرداد اسد mordad,"
        "شهریور سنبله shahrivar,مهر میزان mehr,آبان عقرب aban,آذر قوس azar,دی جدی dey,بهمن دلو bahman,اسفند حوت esfand"
    ),
    "islamic": (
        "محرم muharram muharam,صفر safar,ربيع_الأول ربيع_أول rabi_i rabi_al_awwal rabiul_awal,"
        "ربيع_الآخر ربيع_الثاني ربيع_ثاني rabi_ii rabi_al_thani rabi_al_akhir rabiul_akhir,"
        "جمادى_الأولى جمادى_الأول jumada_i jumada_al_awwal jumada_al_ula jumadil_awal,"
        "جمادى_الآخرة جمادى_الثانية جمادى_الآخر جمادى_الثاني jumada_ii jumada_al_thani jumada_al_akhirah jumadil_akhir,"
        "رجب rajab,شعبان shaban sha'ban shaʻban shaaban syaban sya'ban,رمضان ramadan ramadhan,شوال shawwal syawal,"
        "ذو_القعدة ذي_القعدة dhu_al_qadah dhu_al_qidah dhuʻl_qiʻdah dhul_qadah zulkaidah,"
        "ذو_الحجة ذي_الحجة dhu_al_hijjah dhuʻl_hijjah dhul_hijjah zulhijah"
    ),
}
# Seven days a line, from Monday.
WEEKDAYS = {
    "en": ",tues,weds,thur thurs,,,",
    "de": "mon,die,mit,don,fre,sam sonnabend,son",
    "pt": "segunda,terça,quarta,quinta,sexta,,",
    "ru": "пнд пон,втр,срд среду,чтв,птн пятницу,сбт субботу,вск",
    "pl": ",,środę,,,sobotę,niedzielę nd",
    "id": ",,,,jum'at,,ahad",
    "ja": "月曜,火曜,水曜,木曜,金曜,土曜,日曜",
    "zh": "礼拜一 禮拜一,礼拜二 禮拜二,礼拜三 禮拜三,礼拜四 禮拜四,"
    "礼拜五 禮拜五,礼拜六 禮拜六,星期天 周天 礼拜天 禮拜天",
    "th": "จันทร์,อังคาร,พุธ,พฤหัสบดี พฤหัส,ศุกร์,เสาร์,อาทิตย์",
    "ar": "الإثنين,,,,,,",
    "fa": "دو_شنبه,سه_شنبه,چهار_شنبه,پنج_شنبه,,,یک_شنبه",
}
# For each language: the endings to take off a month's name, then those to put on.
INFLECTIONS = {
    "ru": ("ь я а й", "е ю ем ом у"),
    "uk": ("ень ня ий ого ад ада", "ні ню ому аді"),
    "pl": ("ia a ego", "iu u ym"),
    "cs": ("a u e", "u i"),
    "sk": ("a", "i"),
    "sl": ("er", "a u ra ru"),
    "hr": ("a", "u"),
    "sr": ("ar ар", "a u ra ru а у ра ру"),
    "bs": ("ar", "a u ra ru"),
    "fi": ("", "n ssa ta lta"),
    "et": ("er", "l il ril s is ris"),
    "hu": ("", "ban ben i"),
    "tr": ("", "'ta 'te 'da 'de"),
    "lv": ("is s", "ī ā a"),
    "eu": ("a ak", "aren an"),
    "kk": ("", "да де та те"),
    "ka": ("ი", "ს ის"),
    "hy": ("ի", "ին"),
}

# A day period is the first hour of the twelve that it spans.
DAY_PERIODS = {
    0: "am a a.m. vorm صباحا صباحاً صبح पू पूर्वाह्न पूर्वाह्ण পূর্বাহ্ণ 早 "
    "sáng pagi утра de_la_mañana da_manhã du_matin di_mattina in_the_morning",
    12: "pm p p.m. nachm مساء مساءً مساءا عصر अ अपराह्न अपराह्ण অপরাহ্ণ "
    "بعد_از_ظهر chiều tối sore вечера de_la_tarde da_tarde du_soir di_sera",
    17: "晚 malam",
}
ERAS = {
    "gregorian": "ad a.d. ce c.e. 西暦 西元 公元 서기 ค.ศ. م میلادی m",
    "bc": "bc b.c. bce b.c.e. 紀元前 公元前 民國前 民前",
    "buddhist": "be b.e. พ.ศ. พศ พุทธศักราช ព.ស. ພ.ສ. 佛曆 佛历",
    "roc": "民國 民国 中華民國 中华民国 roc r.o.c. minguo",
    "persian": "ap a.p. sh ه.ش هـ.ش ش شمسی خورشیدی هجری_شمسی",
    "islamic": "ah a.h. h هـ ه.ق هجري هجرية قمری hijri hijriah",
    "meiji": "明治 明 ㍾ m meiji",
    "taisho": "大正 大 ㍽ t taisho taishō",
    "showa": "昭和 昭 ㍼ s showa shōwa",
    "heisei": "平成 平 ㍻ h heisei",
    "reiwa": "令和 令 ㋿ r reiwa",
}
# Minutes east of Greenwich, for abbreviations with one meaning in use.
ZONES = {
    0: "z ut utc gmt zulu wet",
    60: "cet mez west wat met",
    120: "cest mesz eet sast cat mest",
    180: "eest msk мск eat trt",
    300: "pkt",
    345: "npt",
    420: "wib ict",
    480: "hkt sgt awst wita pht myt",
    540: "jst kst wit",
    570: "acst",
    600: "aest",
    630: "acdt",
    660: "aedt",
    720: "nzst",
    780: "nzdt",
    -150: "ndt",
    -180: "adt brt art",
    -240: "edt eastern_daylight_time",
    -300: "est cdt eastern_standard_time central_daylight_time",
    -360: "mdt mountain_daylight_time",
    -420: "mst pdt mountain_standard_time pacific_daylight_time",
    -480: "pst akdt pacific_standard_time",
    -540: "akst",
    -600: "hst",
}
OPEN_ZONES = "ist cst bst ast gst sst nst idt amt et ct mt pt local local_time eastern central mountain pacific"

# Words that may stand unread beside the fields.
PLAIN_WORDS = {
    "year_unit": "年 년 г гг год года году р рік року r rok roku roka год. година godine god g m gada ж жыл жылғы "
    "yil yılı năm tahun ปี سال عام سنة թ წ წლის он оны year সাল সালে साल ko eko ýyl il gads metų ano año anno an",
    "month_unit": "月 월 月份 tháng thg th bulan mėn сар сарын เดือน ماه m month",
    "day_unit": "日 号 號 일 ngày d dienos tanggal tgl วันที่ ที่ day p päivänä päivä",
    "clock_unit": "h hs hr hrs hour hours uhr u uur heure heures horas hora ore godz ч час часов часа "
    "時 时 点 點 시 giờ "
    "g น นาฬิกา m min mins minute minutes мин دقیقه 分 분 phút นาที s sec secs seconds сек 秒 초 giây o'clock val hod",
    "ordinal": "st nd rd th er re e ème eme è º ª o ro do ero ste de te ter ten го е й ого ое ви ри ти ми "
    "án én jén a i je η ης ος nci ncı ncu ncü ci cı cu cü hb वीं ই শে লা রা ঠা ஆம் ی an ain af ú",
    "filler": "t w of the at on in de del da di do du le la les à às as a las alle "
    "il el em en um am den der vom im om op "
    "kl klo kello klokken klockan o v ve в во у о на dnia dne dňa saat pukul jam lúc vào เวลา في ساعت الساعة בשעה ב "
    "को में बजे पर এ στις τις xx xxxx 的 の les ás a_la kell nang ag pada ob në ora u plkst saa ng d' dia día giorno "
    "அன்று રોજ એ વાગ્યે ರಂದು ಸಮಯಕ್ಕೆ रोजी वाजता ന് కి న کو بوقت នៅ ម៉ោង ເວລາ",
    "label": "date dated posted published updated reported created modified issued released received sent submitted "
    "recorded filed signed born died due last datum stand erstellt veröffentlicht aktualisiert fecha publicado "
    "actualizado atualizado data pubblicato aggiornato publié mis_à_jour дата опубликовано обновлено tarih "
    "日期 日付 发布时间 更新 現在 時点 公開 날짜 입력 수정 기준 등록",
}
# These bound a date rather than give it, so they are never fillers, whatever they mean in some other language.
QUALIFIERS = (
    "before after since until till to from by circa ca c about around between approx pre post vor nach seit bis ab "
    "avant après depuis vers antes desde hasta até dopo prima dal entro voor na sinds tot vanaf före efter fra til "
    "przed po od до после с около не v ver version rev no q"
)

_ONES = "one two three four five six seven eight nine"
_TEENS = "ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen twenty"
_FIRSTS = "first second third fourth fifth sixth seventh eighth ninth"
_TENTHS = "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
CARDINALS = [*f"{_ONES} {_TEENS}".split(), *(f"twenty-{n}" for n in _ONES.split()), "thirty", "thirty-one"]
ORDINALS = [*f"{_FIRSTS} {_TENTHS}".split(), *(f"twenty-{n}" for n in _FIRSTS.split()), "thirtieth", "thirty-first"]
NUMBERS = {1: "premier primero primo primeiro 元", 2: "两 兩", 30: "半"}
HOURS = {12: "noon midday midi mediodía meio-dia mittag mezzogiorno полдень podne południe 正午", 0: "midnight minuit"}
ROMAN = ["I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"]
_CJK = "〇一二三四五六七八九"


def cjk_numeral(number: int) -> str:
    """Counted up to 99, as days are written; digit by digit above, as years are."""
    if number > 99:
        return "".join(_CJK[int(digit)] for digit in str(number))
    tens, ones = divmod(number, 10)
    return (_CJK[tens] if tens > 1 else "") + ("十" if tens else "") + (_CJK[ones] if ones or not tens else "")


def listed(line: str) -> list[str]:
    return [word.replace("_", " ") for word in line.split()]


def words_in(text: str) -> list[str]:
    """The stretches of letters between digits, marks and spaces."""
    return "".join(char if is_letter(char) else " " for char in text).split()


def is_letter(char: str) -> bool:
    return unicodedata.category(char)[0] in "LM" or char in "་\u200c\u200d"
