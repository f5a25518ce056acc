"""Everyday words of periods, ranges, relative dates and labels, written as in `spellings`."""

# By language: the words for a quarter, a half, a week and a decade. A word in two places may be either.
GRAINS = ("quarter", "half", "week", "decade")
PERIODS = {
    "en": "q qtr qrtr quarter qu,h s hy half semester half-year half_year,w wk week cw ww,s",
    "de": "quartal qu,hj halbjahr,kw woche kalenderwoche,er ern er_jahre er_jahren",
    "fr": "t trimestre trim,s semestre sem,s sem semaine,années annees",
    "es": "t trimestre trim,s semestre sem,s sem semana,década decada años",
    "pt": "t trimestre trim tri,s semestre sem,s sem semana,década decada anos",
    "it": "t trimestre trim,s semestre sem,sett settimana,anni",
    "ca": "t trimestre,s semestre,setmana,anys dècada",
    "nl": "k kw kwartaal,halfjaar helft,wk week,jaren",
    "sv": "k kv kvartal kvartalet,halvår halvåret,v vecka,talet tal",
    "da": "k kv kvt kvartal,halvår,u uge,erne",
    "nb": "k kv kvartal,halvår,u uke,tallet årene åra",
    "fi": "neljännes vuosineljännes kvartaali,puolisko vuosipuolisko,vk vko viikko,luku luvulla",
    "pl": "kw kwartał,półrocze połowa,tydz tydzień,lata latach",
    "cs": "čtvrtletí kvartál,pololetí,týden,léta",
    "sk": "štvrťrok kvartál,polrok,týždeň,roky",
    "hu": "negyedév,félév,hét,es_évek as_évek",
    "ro": "trimestrul trim,semestrul,săptămâna,anii",
    "hr": "kvartal tromjesečje,polugodište,tjedan,ih",
    "ru": "кв квартал квартале квартала,полугодие полугодии полугодия,неделя нед,е х ые е_годы е_гг х_годов",
    "uk": "кв квартал,півріччя,тиждень,ті і ті_роки",
    "bg": "тримесечие трим,полугодие,седмица,те",
    "el": "τρίμηνο,εξάμηνο,εβδομάδα,δεκαετία",
    "tr": "ç çeyrek,yarı yarıyıl,hafta,ler lar",
    "id": "kuartal triwulan tw,semester,minggu pekan,an",
    "vi": "quý,,tuần,thập_niên",
    "th": "ไตรมาส ไตรมาสที่,ครึ่งปี,สัปดาห์ สัปดาห์ที่,ทศวรรษ",
    "zh": "季度 季,,周 週,年代",
    "ja": "四半期,,週,年代",
    "ko": "분기,반기,주 주차,년대",
    "he": "רבעון,מחצית,שבוע,",
    "ar": "الربع ربع,النصف,الأسبوع أسبوع,",
    "hi": "तिमाही,छमाही,सप्ताह,दशक",
}
MONTH_LETTERS = {"vi": "t"}  # `T3 2021` is a quarter in most places, and March in Vietnam
# Names that hold their own number. Those with `年` would else be cut after `年前`, which is "years ago".
HALVES = ("上半年 前半年 年前半年 年前半 上半期 상반기", "下半年 后半年 後半年 年后半年 年後半年 年後半 下半期 하반기")
# They stand unread in a period, as in `2021年第1季度` and `trimestre 1 do ano de 2021`.
PERIOD_JOINERS = (
    "los las dem die 第 제 ke r a º ª er ra do da del della dell des jahres of the calendar din i nr no года г"
)

RANGE_WORDS = {
    "to": "to thru through until till til bis bis_zum bis_zur au à jusqu'au jusqu'à a al hasta até ao fino_al tot "
    "t/m tot_en_met do až по до έως ile sampai hingga s/d đến ถึง إلى تا עד से 至 到 から 부터",
    "from": "from von vom du de desde del da dal van fra från od с от з від από dari từ ตั้งแต่ من از 从 從 自",
    "between": "between bet btw zwischen entre tra fra tussen mellan mellem mellom między между بين",
    "and": "and und et y e en och og i a и та ve ile dan và और و 和 与 と 와 과",
    "closing": "まで 까지 期间 之间 之間 の間 사이 तक के_बीच arası arasında",
}
CIRCA = (
    "c ca cca circa about abt around approx approximately estimated um etwa gegen vers environ env hacia aprox "
    "aproximadamente cerca_de circa_il intorno_al omstreeks rond ongeveer omkring cirka omkr noin ok około okolo "
    "kolem asi körül ок около близько περίπου yaklaşık sekitar khoảng ประมาณ حوالي 约 約 頃 ごろ 左右 경"
)
# Clinical data marks an unknown day or month so: `UN-UNK-2013`.
GAPS = "un unk ukn uk nk uu uuu xxx ununk ukunk"
GLUED_GAPS = "un uk"  # `UNSEP2018`

# By language: the words for a second, minute, hour, day, week, month and year. "" is every language.
UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
UNIT_WORDS = {
    "": "s sec secs,min mins,h hr hrs,,,,",
    "en": ",m,,d,w wk wks,mo mos mon mth mths,y yr yrs",
    "de": "sek,,std,tagen tg,wo,monaten mon,jahren",
    "fr": ",mn,,j journée,sem,,année années",
    "es": "seg,,,d,sem,,",
    "nl": ",,uren u,,,,jaren",
    "it": ",,ore,gg,sett,,",
    "pt": "seg,,,d,sem,,",
    "sv": "sek,,tim,dygn,v,mån,",
    "uk": "сек,хв,год,дн доби діб,тиж,міс,",
    "ru": "сек,мин,ч,сутки суток дн,нед,мес,",
    "fi": "sekuntia sekunnin,minuuttia minuutin,tuntia tunnin,päivää päivän,viikkoa viikon,kuukautta,vuotta vuoden",
    "id": ",,,hr,mgg,bln,thn",
    "zh": "秒 秒钟 秒鐘,分 分钟 分鐘,小时 小時 个小时 個小時 钟头,天 日,周 週 星期 个星期 個星期,个月 個月,年",
    "ja": "秒,分,時間,日,週間 週,か月 ヶ月 カ月 ヵ月 ケ月,年",
    "ko": "초,분,시간,일,주 주일,개월 달,년",
}
# These mean one when no number is written: `час назад`.
LONE_UNITS = {
    "ru": "секунду,минуту,час,день,неделю,месяц,год",
    "uk": "секунду,хвилину,годину,день,тиждень,місяць,рік",
    "pl": "sekundę,minutę,godzinę,dzień,tydzień,miesiąc,rok",
    "cs": "sekundou sekundu,minutou minutu,hodinou hodinu,dnem den,týdnem týden,měsícem měsíc,rokem rok",
    "fi": "sekunti,minuutti,tunti,päivä,viikko,kuukausi,vuosi",
}
ARTICLES = {"en": "a an", "de": "einem einer einen", "nl": "een", "it": "un una un'", "fr": "un une", "es": "un una"}
ARTICLES |= {"pt": "um uma", "sv": "en ett", "da": "en et", "nb": "en ett"}
# The words for the past, then those for the future.
DIRECTIONS = {
    "en": "ago earlier,in from_now hence later",
    "es": "hace atrás,en dentro_de después más_tarde",
    "pt": "há faz atrás,em daqui_a dentro_de depois",
    "fr": "il_y_a plus_tôt,dans plus_tard",
    "it": "fa,tra fra in dopo",
    "de": "vor früher,in später",
    "nl": "geleden terug eerder,over in later",
    "fi": "sitten,päästä kuluttua",
    "ru": "назад тому_назад,через спустя",
    "uk": "тому назад,через",
    "ar": "منذ قبل,خلال بعد",
    "hi": "पहले,में बाद",
    "id": "lalu yang_lalu,lagi dalam",
    "vi": "trước,sau nữa",
    "th": "ที่แล้ว ที่ผ่านมา ก่อน,อีก",
    "tr": "önce,sonra",
    "fa": "پیش قبل,بعد دیگر",
    "zh": "前 之前 以前,后 後 之后 之後 以后 以後",
    "ja": "前,後",
    "ko": "전,후 뒤",
}
# From the day before yesterday to the day after tomorrow.
NAMED_DAYS = {
    "en": "day_before_yesterday,yday,,tmrw tmr,day_after_tomorrow",
    "es": "antier antes_de_ayer,,,,",
    "fr": "avant_hier,,,,",
    "it": "altro_ieri altroieri ieri_l'altro,,,,",
    "sv": "förrgår,igår,idag,imorgon,övermorgon",
    "da": ",igår,idag,imorgen,",
    "nb": ",igår,idag,imorgen,",
    "fi": "toissapäivänä,,,,",
    "uk": ",вчора,,,",
    "ja": "おととい,きのう,きょう 本日,あした あす,あさって",
    "zh": "前日,昨日,今日,明日,后日",
    "ar": ",امس,,غدا,",
    "vi": "hôm_kia,,,,",
}

# What leads from a label of any words to its date: `Added on`, `Hinzugefügt am`.
LEADS = "on am le el il in_data op em den dne dňa dnia pada vào 于 於"
LABELS = (
    "added edited reviewed ordered shipped delivered saved printed exported generated uploaded joined as_of "
    "hinzugefügt geändert gedruckt ajouté créé modifié añadido creado modificado adicionado criado aggiunto creato "
    "modificato toegevoegd gepubliceerd bijgewerkt publicerad uppdaterad oppdatert publisert opdateret udgivet "
    "julkaistu päivitetty dodano opublikowano zaktualizowano publikováno aktualizováno közzétéve frissítve publicat "
    "actualizat добавлено создано изменено опубліковано оновлено δημοσιεύθηκε eklendi yayınlandı güncellendi "
    "diterbitkan diperbarui cập_nhật đăng نشر פורסם प्रकाशित เผยแพร่ 添加 发表 发布 创建 作成日 更新日 投稿日 작성일"
)
# With `spellings.QUALIFIERS`, the words that no label holds, because they make its date a limit.
BOUNDS = (
    "not prior than earlier later earliest latest bef aft starting beginning ending nicht spätestens frühestens dès "
    "jusque jusqu'au jusqu'à plus_tard partir depois fins fino uiterlijk innan senast senest inden etter før ennen "
    "jälkeen mennessä před după până înainte előtt után πριν μετά önce sonra sebelum setelah sejak trước sau "
    "позднее ранее після ก่อน หลัง قبل بعد לפני אחרי 以前 以降 以后 之前 之后 早于 晚于 이전 이후"
)
# What programs print round a date, which stands at `%s`.
WRAPPERS = (
    *('ISODate("%s")', "ISODate('%s')", 'new Date("%s")', 'Date("%s")', "Timestamp('%s')", 'DateTime("%s")'),
    *('{"$date": "%s"}', '{"$date":"%s"}', '{ "$date" : "%s" }', "DATE '%s'", "TIMESTAMP '%s'", "DATE('%s')"),
    *("{d '%s'}", "{ts '%s'}", "Some(%s)", "Optional[%s]", "Optional(%s)", "b'%s'", "u'%s'", '["%s"]', "['%s']"),
    *('\\"%s\\"', "datetime'%s'", "{%s}", '{"date": "%s"}', '"%s",', "DateTime(%s)"),
)
WRAPPER_WORDS = "isodate new timestamp datetime ts some optional b"
