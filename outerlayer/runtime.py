"""What a server process holds for its whole life."""

from functools import cached_property

from outerlayer.github.app import GitHubApp
from outerlayer.github.credentials import Credentials
from outerlayer.refusal import Refusal
from outerlayer.settings import Settings
from outerlayer.store.database import Database
from outerlayer.store.schema import prepare
from outerlayer.vault import Vault


class Runtime:
    def __init__(self, settings: Settings, *, migrate: bool = False) -> None:
        self.settings = settings
        self.database = Database(settings.sqlalchemy_url)
        prepare(self.database, migrate=migrate)
        self.credentials = Credentials.from_settings(settings)

    @cached_property
    def vault(self) -> Vault:
        return Vault(self.settings.secret_key())

    @cached_property
    def github(self) -> GitHubApp:
        if self.credentials is None:
            message = "This server has no GitHub App. Set GITHUB_APP_ID and GITHUB_PRIVATE_KEY_PATH."
            raise Refusal("app_not_configured", message, 503)
        return GitHubApp(self.credentials, self.settings.outerlayer_github_timeout)

    @property
    def webhook_secrets(self) -> list[bytes]:
        secret = self.settings.github_webhook_secret
        return [secret.get_secret_value().encode()] if secret else []
