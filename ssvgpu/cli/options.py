"""The arguments and options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Paths = Annotated[
    list[str],
    Argument(
        metavar="PATH...",
        help="Files, folders or globs: .npy, .npz, .safetensors, .pt, Parquet, HDF5, CSV, TSV or "
        ".fvecs. Several files are shards of one matrix.",
    ),
]
Method = Annotated[
    str,
    Option(
        metavar="NAME",
        help="auto (multiscale), ssv1, ssv2, mle, twonn, gride, tle, mom, mada, mind_ml, danco, "
        "ess, dd, lpca, cd or gcd.",
    ),
]
Metric = Annotated[str, Option(metavar="NAME", help="euclidean, cosine or precomputed.")]
Backend = Annotated[str, Option(metavar="NAME", help="auto, cuda or numpy.")]
Key = Annotated[
    str | None, Option(metavar="NAME", help="The array or list column, if a file has several.")
]
Columns = Annotated[
    str | None,
    Option(metavar="LIST", help="The columns to take, such as x,y,z or 'emb_*' or 1:769 (from 0)."),
]
Seed = Annotated[int, Option(metavar="N", min=0, help="Seeds the test points and simplices.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Write a figure: .pdf, .svg or .png.")]
Output = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="A .npy, .csv or .txt file, not stdout."),
]
Json = Annotated[bool, Option("--json", help="Print the result as JSON, and nothing else.")]
