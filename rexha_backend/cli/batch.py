import argparse
import os
from functools import partial
from pathlib import Path

from rexha_backend.cli.options import add_options, read_options
from rexha_backend.errors import InvalidInput


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("pairs", metavar="PAIRS", type=Path, help="a table with user_id and item_id")
    parser.add_argument("--output", metavar="FILE", type=Path, required=True, help=".jsonl, .csv or .parquet")
    parser.add_argument("--encoding", help="of PAIRS (default: UTF-8)")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--fill-cache", action="store_true", help="also keep the results for `rexha serve`")
    where.add_argument("--server", metavar="HOST:PORT", help="ask a server, with the key in REXHA_API_KEY")
    where.add_argument("--workers", action="store_true", help="spread the work over the Celery workers")
    tls = parser.add_argument_group("TLS, with --server")
    tls.add_argument("--tls", action="store_true", help="use TLS; implied by the next three")
    tls.add_argument("--tls-ca", metavar="FILE", help="the authority to trust (default: the public ones)")
    tls.add_argument("--tls-certificate", metavar="FILE", help="this client's certificate")
    tls.add_argument("--tls-key", metavar="FILE", help="this client's private key")
    add_options(parser)


def run(args: argparse.Namespace) -> object:
    from rexha_backend.answering.options import Options
    from rexha_backend.batch import sources
    from rexha_backend.batch.run import run_batch
    from rexha_backend.explain.explainer import Explainer
    from rexha_backend.versions import active_version
    from rexha_client import Client, Tls

    if not args.output.parent.is_dir():
        raise InvalidInput(f"The folder {args.output.parent} does not exist.")
    batch = partial(run_batch, args.pairs, args.output, Options(**read_options(args)), encoding=args.encoding)
    if args.server:
        files = args.tls_ca, args.tls_key, args.tls_certificate
        tls = Tls(*files) if args.tls or any(files) else None
        with Client(args.server, key=os.environ.get("REXHA_API_KEY"), tls=tls) as client:
            return batch(partial(sources.from_server, client), sources.ServerFreshness(client))
    with Explainer() as explainer:
        active_version(explainer.workspace)  # says so if nothing is built
        if args.workers:
            from rexha_workers.batch import explain_on_workers

            return batch(partial(explain_on_workers, explainer.workspace), explainer.freshness)
        explain = partial(sources.filling_cache, explainer) if args.fill_cache else explainer.explain_many
        return batch(explain, explainer.freshness)
