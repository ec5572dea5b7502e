"""Where a table came from, how it was read, and what the reader has to say about that."""

from dataclasses import dataclass
from pathlib import Path

from engine.arrays import Integers
from engine.table.table import Kind

SPREADSHEET_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TEXT_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", ".dat", ".prn")
PRISM_SUFFIXES = (".prism", ".pzfx")
STATISTICAL_SUFFIXES = (".sav", ".zsav", ".por", ".dta", ".sas7bdat", ".xpt")
DATA_SUFFIXES = (*SPREADSHEET_SUFFIXES, *TEXT_SUFFIXES, *PRISM_SUFFIXES, *STATISTICAL_SUFFIXES)
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "vertical bars", " ": "spaces"}
ONE_COLUMN = ""  # as a separator
ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (Windows-1252)",
    "mac-roman": "Western (Mac)",
    "cp850": "Western (DOS)",
    "cp1250": "Central European (Windows-1250)",
    "iso-8859-2": "Central European (ISO 8859-2)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "cp1257": "Baltic (Windows-1257)",
    "gb18030": "Simplified Chinese (GBK, GB18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift-JIS)",
    "euc_jis_2004": "Japanese (EUC-JP)",
    "euc_kr": "Korean (EUC-KR)",
    "cp949": "Korean (Windows-949)",
}

MAX_ROWS = 50_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 1_000_000_000


def find_sheet(name: str, sheets: tuple[str, ...]) -> str | None:
    """The sheet of that name, or else one that differs only in capitals and outer spaces."""
    alike = (sheet for sheet in sheets if sheet.strip().casefold() == name.strip().casefold())
    return name if name in sheets else next(alike, None)


@dataclass(frozen=True)
class CellRange:
    """The file's rows, and the columns as the preview has them, from 0 and with both ends included."""

    top: int
    left: int
    bottom: int | None  # None: to the end of the file
    right: int


@dataclass(frozen=True)
class Block:
    """One of the tables in a text file or a sheet."""

    name: str  # what `ImportOptions.block` chooses it by: its title if no other has that, else its number
    title: str  # may be empty
    cells: CellRange  # its names and data, without the title
    n_rows: int  # of data
    n_columns: int
    stackable: bool = False  # whether another block has the same columns


@dataclass(frozen=True)
class ImportOptions:
    """The user's overrides. Whatever is None is decided from the file."""

    sheet: str | None = None
    encoding: str | None = None
    separator: str | None = None  # one of SEPARATORS, ONE_COLUMN, or another single character
    decimal: str | None = None  # "." or ","
    day_first: bool | None = None  # whether 01/02/2024 is the first of February
    header_row: int | None = None  # the file's row that holds the names, from 1; 0 if none does
    missing: tuple[str, ...] = ()  # codes besides the usual ones, such as "-999"
    kinds: tuple[tuple[str, Kind], ...] = ()  # (column, kind)
    keep_rows: bool = False  # take units, totals and footnotes as data
    keep_codes: bool = False  # take numbers such as 999 as they stand, however far they lie from the rest
    one_unit: bool = False  # among uM, take 500 nM as missing, instead of all the cells as labels
    missing_in: tuple[tuple[str, str], ...] = ()  # (column, code); in other columns it may be a real value
    block: str | None = None  # a block's title, or its number from 1
    cells: CellRange | None = None  # read these in place of a block
    transpose: bool = False  # the file's rows are the table's columns
    year_first: bool | None = None  # whether 23.06.05 lies in 2023; a chosen `day_first` rules that out
    skip_hidden: bool = False  # leave out the rows that a workbook hides
    stack_blocks: bool = False  # add the blocks that have the same columns, with their titles as a category
    pool_blocks: bool = False  # blocks with the same names are one table, as in projects of format 1
    plate: bool | None = None  # whether a grid of lettered rows and numbered columns is read well by well
    limits: tuple[tuple[str, str, float], ...] = ()  # (column, word, limit), for words such as ND and BLQ
    drop_censored: bool = False  # <0.5 is text that is no number, as in projects before format 3

    def missing_for(self, name: str) -> tuple[str, ...]:
        return (*self.missing, *(code for column, code in self.missing_in if column == name))


@dataclass(frozen=True)
class Note:
    """One decision of the importer, in plain text.

    A note that quotes the file must say so, since the user may remove what it quotes. With `columns`, an
    export has `text` while those are as imported, and else `redacted`, whose {} stands for those that
    remain. Without `columns`, an export has `redacted` if there is one.
    """

    text: str
    serious: bool = False  # values were lost, or a second reading is possible
    other_label: str = ""  # of the button that takes the other reading
    other_options: ImportOptions | None = None
    columns: tuple[str, ...] = ()  # imported ones, whose names or cells the text may quote
    redacted: str = ""  # the text without any name or cell
    code: str = "import"  # of the warning that a serious note becomes
    opens_options: bool = False  # it has a button that leads to Import options
    asks_limits: tuple[
        tuple[str, str], ...
    ] = ()  # (column, word); its button asks for `ImportOptions.limits`


@dataclass(frozen=True, eq=False)
class Source:
    """Enough to read the table again, and to tell its rows apart when that is done."""

    path: str  # empty for pasted cells
    pasted: str
    options: ImportOptions
    sheets: tuple[str, ...]
    sheet: str | None  # the one that was read
    stamp: str  # differs when the file has changed
    file_rows: Integers  # the file's row, from 0, of each row that was imported
    more_paths: tuple[str, ...] = ()  # files that are stacked under the first
    names_columns: bool = False  # the format does, as SPSS's does, so that no option of layout applies
    first_columns: tuple[int, ...] = (0,)  # of the cells read, which tells blocks side by side apart
    blocks: tuple[Block, ...] = ()  # all that the file or sheet holds

    @property
    def paths(self) -> tuple[str, ...]:
        return (self.path, *self.more_paths) if self.path else ()

    def more_paths_beside(self, path: str) -> tuple[str, ...]:
        """Where the further files are once the first is at `path`: those in its folder moved with it."""
        old, new = Path(self.path).parent, Path(path).parent
        return tuple(str(new / Path(p).name) if Path(p).parent == old else p for p in self.more_paths)
