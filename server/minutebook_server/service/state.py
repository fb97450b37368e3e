"""What one worker's requests share: the method, the connections and the cache."""

from minutebook_indexing.method import Method
from minutebook_server.config.settings import MIB, Settings
from minutebook_server.store import index_record
from minutebook_server.store.cache import UserCache
from minutebook_server.store.database import Database


class Service:
    def __init__(self, settings: Settings, method: Method, url: str) -> None:
        self.settings = settings
        self.method = method
        self.recipe = index_record.recipe_key(method.recipe)
        self.enricher_versions = method.enricher_versions
        # Apart, so that Adds which wait for a lock cannot take every connection.
        self.reading = Database(url, settings.connections // 2)
        self.writing = Database(url, settings.connections - settings.connections // 2)
        self.cache = UserCache(settings.cache_mib * MIB)

    def disconnect(self) -> None:
        self.reading.close()
        self.writing.close()
