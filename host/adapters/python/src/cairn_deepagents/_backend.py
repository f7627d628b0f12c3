"""The framework's protocol, in terms of cairn's tools."""

import base64
import contextlib
import posixpath
from collections.abc import Iterable
from typing import Any

from deepagents.backends.protocol import (
    BackendProtocol,
    DeleteResult,
    EditResult,
    FileData,
    FileDownloadResponse,
    FileInfo,
    FileUploadResponse,
    GlobResult,
    GrepMatch,
    GrepResult,
    LsResult,
    ReadResult,
    WriteResult,
)
from langgraph.config import get_config

from ._client import Client, Failure
from ._paths import inward, is_own_directory, outward, outward_text, scope, unquote

_MAX_LINES = 1 << 53
_MAX_MATCHES = 100_000
_MAX_MEDIA = 64 << 20
_MAX_TOOL_WRITE = 2 << 20  # characters that fit a tool's arguments however they are escaped
# The framework takes the content of these for base64, whatever is in them.
_MEDIA = (
    *(".gif", ".heic", ".heif", ".jpeg", ".jpg", ".png", ".webp"),
    *(".3gpp", ".avi", ".flv", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".webm", ".wmv"),
    *(".aac", ".aiff", ".flac", ".mp3", ".ogg", ".wav"),
    *(".pdf", ".ppt", ".pptx"),
)


class CairnBackend(BackendProtocol):
    """One instance serves every thread. Its file operations return their errors, and do not raise them.

    The async methods are the framework's, which run these in a worker with the caller's context.
    """

    def __init__(
        self,
        url: str,
        token: str,
        *,
        template: str | None = None,
        prefix: str = "thread-",
        ttl_seconds: int | None = None,
        thread_id: str | None = None,
        actor: str | None = None,
        timeout_seconds: float = 150,
    ) -> None:
        """Raise ValueError for a bad option. It makes no request.

        Args:
            url: Where `cairn serve` listens, such as http://127.0.0.1:7411.
            token: From `cairn token add`. Making workspaces needs the right to manage.
            template: WORKSPACE or WORKSPACE@SNAPSHOT to fork. Without it, a thread starts empty.
            prefix: The start of each workspace's name.
            ttl_seconds: The server drops a workspace that has not been used for this long.
            thread_id: One thread for all calls. The default is the thread_id of the run that makes each call.
            actor: A name for history and the audit log.
            timeout_seconds: How long the server may be silent; by default, a little over its limit on a tool.
        """
        self._client = Client(
            url,
            token,
            template=template,
            prefix=prefix,
            ttl_seconds=ttl_seconds,
            actor=actor,
            timeout_seconds=timeout_seconds,
        )
        self._thread_id = thread_id

    def workspace(self, thread_id: str | None = None) -> str:
        """Return the name of a thread's workspace: by default, the current thread's. It raises if there is none."""
        thread = self._thread_id if thread_id is None else thread_id
        if thread is None:
            with contextlib.suppress(RuntimeError):  # outside a run
                thread = get_config().get("configurable", {}).get("thread_id")
        if thread is None:
            raise Failure("there is no thread: set configurable.thread_id for the run, or thread_id for the backend")
        return self._client.name(str(thread))

    def ls(self, path: str) -> LsResult:
        try:
            at = inward(path or "/")
            found = self._find("ls", at, path=at + "/")  # with the slash, a file is an error
        except Failure as error:
            # The framework looks for this word before a delete.
            is_file = error.status == 400 and str(error).endswith(": not a directory")
            return LsResult(error=f"{path}: not_a_directory" if is_file else _describe(error))
        if found["truncated"]:
            return LsResult(error=f"{path} has too many entries to list; use glob")
        return LsResult(entries=_infos(found["entries"]))

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> ReadResult:
        try:
            at = inward(file_path)
            if posixpath.splitext(at)[1].lower() in _MEDIA:
                return self._read_media(at)
            if limit <= 0:
                return ReadResult(file_data=FileData(content="", encoding="utf-8"), no_lines_requested=True)
            page = self._tool("read_file", file_path=at, offset=max(0, offset), limit=min(limit, _MAX_LINES))
        except Failure as error:
            return ReadResult(error=_describe(error))
        if "mime_type" in page:
            return ReadResult(error=f"{file_path} is not text, and not a kind of file that a model can be shown")
        content = page["content"].replace("\r\n", "\n")
        if "next_byte_offset" in page:
            content += " [the rest of this line is cut]"
        return ReadResult(
            file_data=FileData(content=content, encoding="utf-8"),
            total_lines=page["total_lines"] or None,
            start_line=page.get("start_line"),
            end_line=page.get("end_line"),
            next_offset=page.get("next_offset"),
        )

    def write(self, file_path: str, content: str) -> WriteResult:
        try:
            if len(content) > _MAX_TOOL_WRITE:
                self._client.file(self.workspace(), inward(file_path), content.encode(errors="replace"))
            else:
                self._tool("write_file", file_path=inward(file_path), content=content)
        except Failure as error:
            return WriteResult(error=_describe(error))
        return WriteResult(path=file_path)

    def edit(self, file_path: str, old_string: str, new_string: str, replace_all: bool = False) -> EditResult:
        try:
            done = self._tool(
                "edit_file",
                file_path=inward(file_path),
                old_string=old_string,
                new_string=new_string,
                replace_all=replace_all,
            )
        except Failure as error:
            return EditResult(error=_describe(error))
        return EditResult(path=file_path, occurrences=done["replacements"])

    def delete(self, file_path: str) -> DeleteResult:
        try:
            self._tool("delete", file_path=inward(file_path))
        except Failure as error:
            return DeleteResult(error=_describe(error))
        return DeleteResult(path=file_path)

    def glob(self, pattern: str, path: str | None = None) -> GlobResult:
        try:
            at, names = scope(path, pattern)
            found = self._find("glob", at, pattern=names)
        except Failure as error:
            return GlobResult(error=_describe(error))
        files = (entry for entry in found["entries"] if entry["type"] == "file")
        return GlobResult(matches=_infos(files), truncated=found["truncated"])

    def grep(
        self, pattern: str, path: str | None = None, glob: str | None = None, *, max_count: int | None = None
    ) -> GrepResult:
        most = _MAX_MATCHES if max_count is None else min(max(0, max_count), _MAX_MATCHES)
        try:
            at, names = scope(path, glob or "")
            found = self._find("grep", at, pattern=pattern, glob=names, max_count=max(1, most))
        except Failure as error:
            return GrepResult(error=_describe(error))
        matches = [
            GrepMatch(path=name, line=match["line"], text=match.get("text", ""))
            for match in found["matches"]
            if not match.get("binary") and (name := outward(match["path"]))
        ]
        return GrepResult(matches=matches[:most], truncated=found["truncated"] or len(matches) > most)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[FileUploadResponse]:
        return [self._upload(path, content) for path, content in files]

    def download_files(self, paths: list[str]) -> list[FileDownloadResponse]:
        return [self._download(path) for path in paths]

    def _upload(self, path: str, content: bytes) -> FileUploadResponse:
        try:
            self._client.file(self.workspace(), inward(path), content)
        except Failure as error:
            return FileUploadResponse(path=path, error=_code(error))
        return FileUploadResponse(path=path)

    def _download(self, path: str) -> FileDownloadResponse:
        try:
            return FileDownloadResponse(path=path, content=self._client.file(self.workspace(), inward(path)))
        except Failure as error:
            return FileDownloadResponse(path=path, error=_code(error))

    def _tool(self, tool: str, **args: object) -> dict[str, Any]:
        return self._client.tool(self.workspace(), tool, args)

    def _find(self, tool: str, at: str, **args: object) -> dict[str, Any]:
        try:
            return self._tool(tool, **{"path": at, **args})
        except Failure as error:
            if error.status == 404 and is_own_directory(at):
                return {"entries": [], "matches": [], "truncated": False}
            raise

    def _read_media(self, at: str) -> ReadResult:
        page = self._tool("read_file", file_path=at, limit=1)
        if page["size"] > _MAX_MEDIA:
            raise Failure(f"{at} has {page['size']} bytes, and the limit is {_MAX_MEDIA}")
        content = self._client.file(self.workspace(), unquote(page["path"]))
        return ReadResult(file_data=FileData(content=base64.b64encode(content).decode(), encoding="base64"))


def _describe(error: Failure) -> str:
    return outward_text(str(error))


def _code(error: Failure) -> str:
    if str(error).endswith(": is a directory"):
        return "is_directory"
    codes = {400: "invalid_path", 403: "permission_denied", 404: "file_not_found"}
    return codes.get(error.status) or _describe(error)


def _infos(entries: Iterable[dict[str, Any]]) -> list[FileInfo]:
    infos = []
    for entry in entries:
        if path := outward(entry["path"]):
            is_dir = entry["type"] == "directory"
            path += "/" if is_dir else ""
            infos.append(FileInfo(path=path, is_dir=is_dir, size=entry["size"], modified_at=entry["modified"]))
    return infos
