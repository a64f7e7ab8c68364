"""The public face of the library. Each method is the operation that its command calls."""

from collections.abc import Sequence

from yogcfg.agents.adoption.init import Initialized, init
from yogcfg.agents.proxy.proxy import proxy
from yogcfg.agents.start.start import Start, prepare_exec
from yogcfg.base.arguments import StrPath
from yogcfg.base.options import Allow, Options
from yogcfg.base.results import to_json
from yogcfg.errors import (
    ConflictError,
    InvalidInputError,
    NotFoundError,
    RefusedError,
    StoreError,
    YogcfgError,
)
from yogcfg.grants.commands.grant import GrantEdit, grant
from yogcfg.grants.commands.revoke import Revocation, revoke
from yogcfg.hooks.commands.checks import check_commit, check_push, check_start
from yogcfg.hooks.commands.install import (
    HookChange,
    HookText,
    hook_install,
    hook_print,
    hook_uninstall,
)
from yogcfg.lineage.commands.fork import Adopted, Forked, fork, lineage_adopt
from yogcfg.lineage.commands.inherit import Inherited, inherit
from yogcfg.lineage.commands.join import Joined, join
from yogcfg.lineage.commands.repair import Repaired, lineage_repair
from yogcfg.lineage.commands.retire import Retired, retire
from yogcfg.lineage.commands.show import Ancestors, LineageTree, lineage_ancestors, lineage_show
from yogcfg.lineage.commands.sync import Synced, sync
from yogcfg.memory.bank.export import BankFile
from yogcfg.memory.claims.answers import Answer, Explanation
from yogcfg.memory.commands.ask import ask, ask_batch, explain
from yogcfg.memory.commands.bank import (
    BankListing,
    BankReview,
    TermDecided,
    bank_approve,
    bank_decline,
    bank_export,
    bank_list,
    bank_review,
)
from yogcfg.memory.commands.blast import BlastRadius, blast
from yogcfg.memory.commands.claim_import import ClaimsImported, claim_import
from yogcfg.memory.commands.claim_reads import (
    ClaimListing,
    ShownClaim,
    Timeline,
    claim_list,
    claim_show,
    timeline,
)
from yogcfg.memory.commands.claim_writes import (
    ClaimWritten,
    claim_add,
    claim_revise,
    claim_withdraw,
)
from yogcfg.memory.commands.handoff_reads import (
    HandoffExport,
    HandoffList,
    handoff_export,
    handoff_list,
    handoff_show,
)
from yogcfg.memory.commands.handoff_transfer import (
    HandoffImported,
    HandoffPulled,
    HandoffsMerged,
    handoff_import,
    handoff_merge,
    handoff_pull,
)
from yogcfg.memory.commands.handoff_writes import (
    HandoffCreated,
    HandoffsCleared,
    handoff_clear,
    handoff_create,
)
from yogcfg.memory.commands.resume import Resumption, resume
from yogcfg.memory.commands.search import Fetched, SearchResults, fetch, search
from yogcfg.memory.handoffs.views import ServedLedger
from yogcfg.policy.commands.converge import converge, converge_fleet
from yogcfg.policy.commands.drift import drift, drift_fleet
from yogcfg.policy.comparison import Comparison
from yogcfg.policy.results import (
    ConvergeReport,
    DriftReport,
)
from yogcfg.review.calls.calls import CallLog, calls
from yogcfg.review.diff import diff
from yogcfg.review.doctor.doctor import DoctorReport, Unlocked, doctor, doctor_unlock
from yogcfg.review.log import WorkspaceLog, log
from yogcfg.review.report.report import ReportWritten, report, report_fleet
from yogcfg.review.status.results import Overview
from yogcfg.review.status.status import status, status_fleet
from yogcfg.review.who import Holders, who, who_fleet
from yogcfg.servers.commands.config import ServerConfig, server_config
from yogcfg.servers.commands.logins import ServerLogin, ServerLogout, server_login, server_logout
from yogcfg.servers.commands.reads import ServerListing, server_list
from yogcfg.servers.commands.writes import ServerEdit, server_add, server_remove, server_update
from yogcfg.workspace import fleet
from yogcfg.workspace.commands.file_reads import (
    FileContent,
    FileExport,
    FileListing,
    file_cat,
    file_export,
    file_ls,
)
from yogcfg.workspace.commands.file_writes import FileWrite, file_edit, file_put, file_rm
from yogcfg.workspace.commands.revert import Reversion, revert
from yogcfg.workspace.context import Context, operation

__all__ = [
    "Adopted",
    "Allow",
    "Ancestors",
    "Answer",
    "BankFile",
    "BankListing",
    "BankReview",
    "BlastRadius",
    "CallLog",
    "ClaimListing",
    "ClaimWritten",
    "ClaimsImported",
    "Comparison",
    "ConflictError",
    "ConvergeReport",
    "DoctorReport",
    "DriftReport",
    "Explanation",
    "Fetched",
    "FileContent",
    "FileExport",
    "FileListing",
    "FileWrite",
    "Fleet",
    "Forked",
    "GrantEdit",
    "HandoffCreated",
    "HandoffExport",
    "HandoffImported",
    "HandoffList",
    "HandoffPulled",
    "HandoffsCleared",
    "HandoffsMerged",
    "Holders",
    "HookChange",
    "HookText",
    "Inherited",
    "Initialized",
    "InvalidInputError",
    "Joined",
    "LineageTree",
    "NotFoundError",
    "Overview",
    "RefusedError",
    "Repaired",
    "ReportWritten",
    "Repository",
    "Resumption",
    "Retired",
    "Reversion",
    "Revocation",
    "SearchResults",
    "ServedLedger",
    "ServerConfig",
    "ServerEdit",
    "ServerListing",
    "ServerLogin",
    "ServerLogout",
    "ShownClaim",
    "Start",
    "StoreError",
    "Synced",
    "TermDecided",
    "Timeline",
    "Unlocked",
    "WorkspaceLog",
    "YogcfgError",
    "init",
    "open",
    "open_fleet",
    "to_json",
]


class Repository(Context):
    """An open repository. Each call sees it as it is then. Use one from one thread at a time."""

    # Check and fix
    drift = drift
    converge = converge
    check_start = check_start
    check_commit = check_commit
    check_push = check_push
    hook_print = operation(hook_print)
    hook_install = operation(hook_install)
    hook_uninstall = operation(hook_uninstall)

    # Review
    status = status
    report = report
    who = who
    calls = calls
    log = log
    diff = diff
    revert = revert
    doctor = doctor
    doctor_unlock = doctor_unlock

    # Edit
    grant = grant
    revoke = revoke
    file_ls = file_ls
    file_cat = file_cat
    file_export = file_export
    file_put = file_put
    file_rm = file_rm
    file_edit = file_edit

    # Servers
    server_add = server_add
    server_update = server_update
    server_list = server_list
    server_remove = server_remove
    server_login = server_login
    server_logout = server_logout
    proxy = proxy
    server_config = server_config
    prepare_exec = prepare_exec

    # Lineage
    fork = fork
    lineage_adopt = lineage_adopt
    lineage_repair = lineage_repair
    join = join
    inherit = inherit
    retire = retire
    lineage_show = lineage_show
    lineage_ancestors = lineage_ancestors
    sync = sync

    # Hand off
    handoff_create = handoff_create
    handoff_list = handoff_list
    handoff_show = handoff_show
    handoff_merge = handoff_merge
    handoff_pull = handoff_pull
    handoff_export = handoff_export
    handoff_import = handoff_import
    handoff_clear = handoff_clear
    resume = resume

    # Know
    claim_add = claim_add
    claim_revise = claim_revise
    claim_withdraw = claim_withdraw
    claim_import = claim_import
    claim_list = claim_list
    claim_show = claim_show
    ask = ask
    ask_batch = ask_batch
    explain = explain
    timeline = timeline
    blast = blast
    search = search
    fetch = fetch
    bank_list = bank_list
    bank_review = bank_review
    bank_approve = bank_approve
    bank_decline = bank_decline
    bank_export = bank_export


class Fleet(fleet.Fleet):
    """Many repositories. Each call lists them afresh."""

    drift = drift_fleet
    converge = converge_fleet
    status = status_fleet
    who = who_fleet
    report = report_fleet


def open(path: StrPath | None = None, *, policy: StrPath | None = None) -> Repository:
    """The repository at `path`, or the one found from the current directory as git finds it.

    `policy` is a file or a built-in's name, in place of the policy on `config/default`.
    """
    return Repository.open(Options(repo=path, policy=policy))


def open_fleet(
    under: StrPath | Sequence[StrPath] = (),
    *,
    installed: bool = False,
    policy: StrPath | None = None,
) -> Fleet:
    """The repositories directly in `under` and, with `installed`, those of litany and yog."""
    return Fleet(under, installed=installed, options=Options(policy=policy))
