"""The words that a question is built with, in the major languages other than English and Chinese.

They show which language a question is in. In a memory of statements they are rare, so BM25 would prize them.
"""

import regex

from minutebook_indexing.text.english import STOP_WORDS

_FUNCTION_WORDS = {
    "ar": "أين متى ما ماذا من هل كيف كم لماذا أي في على إلى عن مع هو هي أنا هذا هذه الذي التي كان",
    "de": """wo wer wen wem wann wie warum welche welcher welches wofür wohin woher was der die das den dem des ein eine
        einen ich mir mich mein meine wir uns ist sind habe hat haben und oder für mit von zu im""",
    "es": """dónde adónde cuándo cómo cuál cuánto quién qué el la los las un una mi mis nos yo es son está de
        del al en con por para y que se va vamos están hay fue""",
    "fr": """où quand comment quel quelle quels combien qui quoi que qu est sont le la les un une des du de mon ma mes
        je ai nous ce et pour avec dans""",
    "hi": """क्या कौन कब कहाँ कहां कैसे क्यों कितना कितने कितनी किस है हैं था थी थे हो होता होती का की के को में से पर और एक यह वह
        मैं मेरा मेरी मेरे मुझे हम तो भी नहीं लिए सा सी रहा रही रहे कर करें दो""",
    "it": "dove quando come quale quanto chi che cosa il lo la gli le un una mio mia io è sono di del della con per e",
    "nl": "waar wanneer hoe wie wat welke de het een mijn ik wij zijn heb heeft van voor met en",
    "pt": """onde quando como qual quanto quem que o os as um uma meu minha eu é são está estão de do da em com por
        para e vai foi""",
    "ru": """где когда как какой какая какое какие кто что сколько почему куда я мы мой моя моё мои наш наша нашей
        у в на с к и это ли""",
    "tr": "nerede nereye nereden ne neden nasıl hangi kim kaç zaman mi mı mu mü ben benim bir bu ve ile için",
}
_SETS = [frozenset(words.split()) for words in _FUNCTION_WORDS.values()]
_WORD = regex.compile(r"[\p{L}\p{M}]+")
_UNMISTAKABLE_LETTERS = 6


def function_words(text: str) -> set[str]:
    """Those in a text, if they show it to be in one of these languages: "son" and "die" alone do not."""
    words = set(_WORD.findall(text.casefold()))
    found = max((words & known for known in _SETS), key=len)
    own = found - STOP_WORDS
    is_shown = len(found) > 1 or any(not word.isascii() or len(word) >= _UNMISTAKABLE_LETTERS for word in own)
    return found if is_shown and len(own) > len(words & STOP_WORDS - found) else set()
