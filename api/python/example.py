"""Print the nodes on the path between two others.

api/python/generate.sh /tmp/stubs
PYTHONPATH=/tmp/stubs python3 api/python/example.py node00000 node00035
"""

import argparse
import ipaddress
import sys
from pathlib import Path
from urllib.parse import urlsplit

import grpc
from heddle.v1 import trace_pb2, trace_pb2_grpc


def is_local(address: str) -> bool:
    """Report whether HOST:PORT is on loopback, without asking a resolver."""
    host = urlsplit(f"//{address}").hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def connect(address: str, ca_file: Path | None) -> grpc.Channel:
    """Use TLS everywhere but on loopback, so that no token travels in the clear."""
    if ca_file is None and is_local(address):
        return grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])
    roots = ca_file.read_bytes() if ca_file else None
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(roots))


def authorization(token_file: Path | None) -> list[tuple[str, str]]:
    """Return the metadata to send with each call."""
    if token_file is None:
        return []
    token = token_file.read_text(encoding="utf-8-sig").strip()
    # gRPC's own refusal of such a header would print it.
    if not (token and token.isascii() and token.isprintable()):
        raise ValueError(f"{token_file}: want one line that holds the token")
    return [("authorization", f"Bearer {token}")]


def main() -> None:
    """Trace, and exit with 1 if there is no path."""
    parser = argparse.ArgumentParser(description="Print the path between two nodes.")
    parser.add_argument("source")
    parser.add_argument("destination")
    parser.add_argument("--server", default="127.0.0.1:7421", metavar="HOST:PORT")
    parser.add_argument("--ca-file", type=Path, help="use TLS, and trust this file")
    parser.add_argument("--token-file", type=Path)
    args = parser.parse_args()

    request = trace_pb2.TraceRequest(source=args.source, destination=args.destination)
    try:
        with connect(args.server, args.ca_file) as channel:
            path: trace_pb2.TraceResponse = trace_pb2_grpc.TraceServiceStub(
                channel
            ).Trace(request, metadata=authorization(args.token_file), timeout=10)
    except grpc.RpcError as error:
        sys.exit(f"{error.code().name}: {error.details()}")
    except (OSError, ValueError) as error:
        sys.exit(str(error))
    if not path.reachable:
        sys.exit(path.reason)
    for hop in path.records:
        print(hop.node_name)


if __name__ == "__main__":
    main()
