"""Git's smart HTTP protocol, for a real `git clone`, `fetch` and `push` with an installation token."""

from __future__ import annotations

import gzip
import re
from io import BytesIO
from typing import TYPE_CHECKING

from werkzeug import Request, Response

from . import pushes
from .app import Token, allows
from .basics import Refusal

if TYPE_CHECKING:
    from .hub import StandIn
    from .repository import Repository

FETCH, PUSH = "git-upload-pack", "git-receive-pack"
PATH = re.compile(rf"/(?P<name>[^/]+/[^/]+?)(\.git)?/(?P<action>info/refs|{FETCH}|{PUSH})")
PUSH_CAPABILITIES = "report-status delete-refs ofs-delta object-format=sha1"
FLUSH = b"0000"


def serve(hub: StandIn, request: Request) -> Response:
    """Takes the hub's lock only between runs of git."""
    credentials = request.authorization
    basic = credentials and credentials.type == "basic" and credentials.username == "x-access-token"
    token = hub.tokens_by_value.get(credentials.password or "") if credentials and basic else None
    try:
        response = _answer(hub, request, token)
    except Refusal as refusal:
        # Git shows the user a refusal's body only if it is plain text.
        response = Response(f"{refusal}\n", refusal.status, refusal.headers, mimetype="text/plain")
    installation_id = token.installation_id if token else None
    hub.record_call(request.method, request.path, request.args.to_dict(), None, response.status_code, installation_id)
    return response


def _answer(hub: StandIn, request: Request, token: Token | None) -> Response:
    path = PATH.fullmatch(request.path)
    assert path
    listing = path["action"] == "info/refs"
    service = request.args.get("service") if listing else path["action"]
    if service not in (FETCH, PUSH) or request.method != ("GET" if listing else "POST"):
        raise Refusal(403, "Please upgrade your git client.")
    with hub.lock:
        repository = _admit(hub, request, token, path["name"], service)
        refs, copy = pushes.refs_of(repository), hub.disk_copy(repository)
        copy.update(refs, head=pushes.HEADS + repository.default_branch)
    given = gzip.decompress(request.get_data()) if request.content_encoding == "gzip" else request.get_data()
    if service == FETCH:
        options = ["--stateless-rpc", "--advertise-refs"] if listing else ["--stateless-rpc"]
        protocol = request.headers.get("Git-Protocol", "")
        body = copy.git("upload-pack", *options, ".", given=given, protocol=protocol).stdout
    elif listing:
        first, *rest = (f"{sha} {ref}" for ref, sha in sorted(refs.items()))
        body = _packets(f"{first}\0{PUSH_CAPABILITIES}", *rest)
    else:
        assert token
        body = _receive(repository, token, BytesIO(given))
    if listing:
        body = _packets(f"# service={service}") + body
    return Response(body, content_type=f"application/x-{service}-{'advertisement' if listing else 'result'}")


def _admit(hub: StandIn, request: Request, token: Token | None, name: str, service: str) -> Repository:
    repository = hub.repositories_by_name.get(name.lower())
    is_open = service == FETCH and repository is not None and not repository.private
    if token is None or not token.valid or token.installation_id not in hub.installations:
        if repository and is_open and "Authorization" not in request.headers:
            return repository
        raise Refusal(401, "Invalid username or token.", headers={"WWW-Authenticate": 'Basic realm="GitHub"'})
    if hub.installations[token.installation_id].suspended_at:
        raise Refusal(403, "This installation has been suspended.")
    if repository is None or (repository.private and not token.reaches(repository)):
        raise Refusal(404, "Repository not found.")
    level = "read" if service == FETCH else "write"
    if not is_open and not (token.reaches(repository) and allows(token.permissions, "contents", level)):
        raise Refusal(403, "Write access to repository not granted.")  # GitHub's words for a refused read too
    if service == PUSH and repository.archived:
        raise Refusal(403, "This repository was archived so it is read-only.")
    return repository


def _receive(repository: Repository, token: Token, given: BytesIO) -> bytes:
    """Git only unpacks: the refs live in memory, so they are checked and moved there."""
    updates = []
    while length := int(given.read(4), 16):
        line = given.read(length - 4).partition(b"\0")[0].decode()
        if not line.startswith("shallow "):
            updates.append(pushes.Update(*line.split()))
    if not updates:  # git probes with an empty request before it sends a large one
        return b""
    copy = repository.hub.disk_copy(repository)
    if (pack := given.read()) and copy.git("unpack-objects", "-q", "--strict", given=pack).returncode:
        return _packets("unpack index-pack failed", *(f"ng {update.ref} failed" for update in updates))
    report = []
    with repository.hub.change():
        for update in updates:
            try:
                pushes.apply(repository, token, update)
                report.append(f"ok {update.ref}")
            except ValueError as reason:
                report.append(f"ng {update.ref} {reason}")
    return _packets("unpack ok", *report)


def _packets(*lines: str) -> bytes:
    encoded = (f"{line}\n".encode() for line in lines)
    return b"".join(b"%04x%s" % (len(line) + 4, line) for line in encoded) + FLUSH
