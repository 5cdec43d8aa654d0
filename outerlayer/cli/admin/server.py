"""The server's own database and App, for the commands that run beside it."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy.exc import OperationalError

from outerlayer.github.errors import GitHubError
from outerlayer.refusal import Refusal
from outerlayer.runtime import Runtime
from outerlayer.settings import Settings
from outerlayer.store.database import Transaction, unreachable


@contextmanager
def open_runtime(*, migrate: bool = False) -> Iterator[Runtime]:
    runtime = Runtime(Settings.from_environment(), migrate=migrate)
    try:
        yield runtime
    except GitHubError as error:
        raise Refusal("github_unavailable", f"{error}.") from None
    except OperationalError as error:
        raise unreachable(error) from None
    finally:
        runtime.database.engine.dispose()


@contextmanager
def open_transaction() -> Iterator[Transaction]:
    with open_runtime() as runtime, runtime.database.write() as transaction:
        yield transaction
