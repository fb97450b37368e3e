"""What the analyser knows of English beyond its stemmer."""

_STOP_WORDS = """
    a about after again all also am an and any are aren't as at be because been before being both but by can can't
    could couldn't did didn't do does doesn't doing don't done during each for from had hadn't has hasn't have haven't
    having he her here hers herself him himself his how i if in into is isn't it its itself just me more most my myself
    no nor not of on only or other our ours out over she should so some such than that the their theirs them themselves
    then there these they this those through to too up very was wasn't we were weren't what when where which while who
    whom whose why with won't would wouldn't you your yours yourself
"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# A question says "did she buy", and the memory says "I bought". No stemmer joins the two.
_FORMS = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought catch:caught child:children
    choose:chose,chosen come:came draw:drew,drawn drink:drank,drunk drive:drove,driven eat:ate,eaten fall:fell,fallen
    feed:fed feel:felt fight:fought find:found fly:flew,flown foot:feet forget:forgot,forgotten get:got,gotten
    give:gave,given go:went,gone,goes grow:grew,grown hang:hung hear:heard hide:hid,hidden hold:held keep:kept
    know:knew,known lead:led learn:learnt leave:left lend:lent lose:lost make:made man:men mean:meant meet:met
    mouse:mice pay:paid ride:rode,ridden run:ran say:said see:saw,seen seek:sought sell:sold send:sent shoot:shot
    sing:sang,sung sit:sat sleep:slept speak:spoke,spoken spend:spent stand:stood steal:stole,stolen swim:swam,swum
    take:took,taken teach:taught tell:told think:thought throw:threw,thrown tooth:teeth understand:understood
    wake:woke,woken wear:wore,worn win:won woman:women write:wrote,written
"""
IRREGULAR = {form: base for base, forms in (entry.split(":") for entry in _FORMS.split()) for form in forms.split(",")}


def is_past(word: str) -> bool:
    """Whether a word in lower case looks like a verb's past tense or participle."""
    return word.endswith("ed") or (word in IRREGULAR and not word.endswith("s"))
