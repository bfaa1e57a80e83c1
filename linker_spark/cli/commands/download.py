"""Fetch the papers' datasets from their authors' repositories, pinned by commit and checksum."""

from argparse import ArgumentParser, Namespace

from linker_spark.cli import model_flags


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="datasets, such as levy2014 (default: all)")
    parser.add_argument("--output", metavar="DIR", help="(default: the cache, where `reproduce` looks)")
    parser.add_argument("--list", action="store_true", help="say what there is, and fetch nothing")
    model_flags.add_mirror(parser)


def run(args: Namespace) -> None:
    from linker_spark.experiments.downloads import catalogue, default_data_folder, download
    from linker_spark.io.storage import locate

    if args.list:
        for name, entry in catalogue().items():
            print(f"{name:18}{entry['credit']} ({entry['repository']}; licence: {entry['licence']})")
        return
    data = locate(args.output) if args.output else default_data_folder()
    print(*download(args.names or list(catalogue()), data, args.mirror), sep="\n")
