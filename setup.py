from pathlib import Path

from setuptools import find_packages, setup

setup(
    name="linker-spark",
    version="0.1.0",
    description="Learn whether a relation holds between two terms, and show the path that proves it",
    long_description=Path(__file__).with_name("README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.11",
    packages=find_packages(include=["linker_spark*"]),
    package_data={"": ["py.typed", "*.html", "*.css", "*.js", "*.toml"], "linker_spark": ["data/**/*"]},
    install_requires=[
        "fastobo>=0.13",
        "hdfs-native>=0.14",
        "indexed_bzip2>=1.7",
        "jinja2>=3.1",
        "msgspec>=0.19",
        "numba>=0.61",
        "numpy>=1.26",
        "pandas>=2.2,<3",
        "psutil>=5.9.4",
        "pyarrow>=19",
        "pyoxigraph>=0.5",
        "pyspark>=3.5",
        "python-calamine>=0.3",
        "python-dateutil>=2.8",
        "rapidfuzz>=3.4",
        "scipy>=1.11.2",
        'setuptools>=68; python_version >= "3.12"',  # Spark 3.5 imports distutils
    ],
    extras_require={
        "dev": [
            "chispa",
            "hypothesis",
            "import-linter",
            "mypy",
            "networkx",
            "playwright",
            "pytest",
            "ruff",
            "types-psutil",
            "types-python-dateutil",
        ],
        "text": ["safetensors", "scikit-learn", "sentence-transformers>=3", "spacy>=3.7,<4", "torch>=2.11"],
        "graphframes": ["graphframes-py>=0.12"],
        "cluster-tests": ["awscli>=1.40", "flask", "flask-cors", "google-cloud-dataproc", "moto[emr,s3]"],
        "notebooks": ["ipykernel", "matplotlib", "nbclient"],
        "benchmarks": ["ladybug", "networkit", "orjson"],
    },
    entry_points={"console_scripts": ["linker = linker_spark.cli.main:run_linker"]},
)
