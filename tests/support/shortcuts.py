"""Work that a server does once, and that each test would otherwise repeat. The product's own processes take none."""

import gc
from typing import ClassVar

from flask import Flask
from jinja2 import FileSystemBytecodeCache
from sqlalchemy import event
from werkzeug.routing import Rule

from outerlayer.store import database


def take_shortcuts(monkeypatch, folder):
    _speed_up_sqlite(monkeypatch)
    monkeypatch.setattr(Flask, "url_rule_class", _RuleCompiledOnce)
    options = {"bytecode_cache": FileSystemBytecodeCache(str(folder))}
    monkeypatch.setattr(Flask, "jinja_options", Flask.jinja_options | options)
    # The collector would walk every imported module and every collected test, again and again.
    gc.freeze()
    gc.set_threshold(20_000)


class _RuleCompiledOnce(Rule):
    """Compiling the functions that build URLs is most of what making an application costs."""

    _builders: ClassVar = {}

    def _compile_builder(self, append_unknown=True):
        key = self.rule, repr(self.defaults), append_unknown
        if key not in self._builders:
            self._builders[key] = super()._compile_builder(append_unknown)
        return self._builders[key]


class _SharedStatements(dict):
    """A key starts with its engine's dialect object, and all of SQLite's compile alike."""

    def get(self, key, default=None):
        return super().get(key[1:], default)

    def __setitem__(self, key, compiled):
        super().__setitem__(key[1:], compiled)


def _speed_up_sqlite(monkeypatch):
    """Each world and each admin command makes an engine, which would compile every statement afresh."""
    make_engine, statements = database._sqlite_engine, _SharedStatements()

    def sqlite_engine(url):
        engine = make_engine(url)
        engine.update_execution_options(compiled_cache=statements)
        # No test cuts the power, so none has to wait for the disk.
        event.listen(engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous=OFF"))
        return engine

    monkeypatch.setattr(database, "_sqlite_engine", sqlite_engine)
