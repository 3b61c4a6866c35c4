//! A file as UTF-8 bytes, whatever its compression and encoding.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use encoding_rs_io::DecodeReaderBytesBuilder;
use tutti_model::files::FileFormat;
use tutti_model::{Cancel, Problem, limits, names};

const CHUNK: usize = 1 << 18;

/// Lets a long read be stopped and followed.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub cancel: &'a Cancel,
    /// Told of each further stretch of a file that has been read, in bytes.
    pub advanced: &'a dyn Fn(u64),
}

struct Counted<'a> {
    file: File,
    advanced: &'a dyn Fn(u64),
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.read(buffer).inspect(|length| (self.advanced)(*length as u64))
    }
}

/// A window on a file that moves forward, and grows to hold one whole row.
pub(crate) struct Input<'a> {
    reader: Box<dyn Read + 'a>,
    cancel: &'a Cancel,
    buffer: Vec<u8>,
    start: usize,
    pub is_at_end: bool,
    /// The bytes are the file's own, not unpacked or decoded.
    pub is_verbatim: bool,
    /// Bytes that the encoding lacks have become U+FFFD.
    is_decoded: bool,
    has_seen_utf8: bool,
}

/// Why a file could not be read to its end.
pub(crate) enum Stop {
    Problem(Problem),
    /// All was ASCII up to a byte that is not UTF-8, so the file can be read again in another encoding.
    NotUtf8(u64),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Stop {
        Stop::Problem(problem)
    }
}

fn unreadable(error: io::Error) -> Problem {
    let is_damage =
        matches!(error.kind(), io::ErrorKind::UnexpectedEof | io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData);
    let cure =
        if is_damage { "It is damaged or cut short: get it again." } else { "Check the path and its permissions." };
    Problem::error(format!("It cannot be read: {error}.")).cure(cure)
}

pub(crate) fn encoding_named(label: &str) -> Result<&'static Encoding, Problem> {
    let label =
        label.trim().to_lowercase().replace('_', "-").replace("utf-8-sig", "utf-8").replace("latin-1", "latin1");
    Encoding::for_label_no_replacement(label.replace("utf16", "utf-16").as_bytes()).ok_or_else(|| {
        Problem::error(format!("There is no encoding {}.", names::show(&label)))
            .cure("Use one such as utf-8, utf-16, windows-1252, iso-8859-2 or shift_jis.")
            .at("encoding")
    })
}

impl<'a> Input<'a> {
    pub fn open(path: &Path, encoding: Option<&'static Encoding>, watch: Watch<'a>) -> Result<Input<'a>, Problem> {
        let mut file =
            BufReader::new(Counted { file: File::open(path).map_err(unreadable)?, advanced: watch.advanced });
        let is_gzip = file.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]);
        let mut bytes: Box<dyn BufRead> = match is_gzip {
            true => Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(file))),
            false => Box::new(file),
        };
        let head = bytes.fill_buf().map_err(unreadable)?;
        let marked = Encoding::for_bom(head);
        let encoding =
            marked.map(|(encoding, _)| encoding).or(encoding).or_else(|| unmarked_utf16(head)).unwrap_or(UTF_8);
        bytes.consume(marked.map_or(0, |(_, length)| length));
        let is_decoded = encoding != UTF_8;
        Ok(Input {
            reader: if is_decoded {
                Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(bytes))
            } else {
                bytes
            },
            cancel: watch.cancel,
            buffer: Vec::new(),
            start: 0,
            is_at_end: false,
            is_verbatim: !is_gzip && !is_decoded,
            is_decoded,
            has_seen_utf8: marked.is_some(),
        })
    }

    pub fn bytes(&self) -> &[u8] {
        &self.buffer[self.start..]
    }

    pub fn consume(&mut self, length: usize) {
        self.start += length;
    }

    /// Reads more, keeping what has not been consumed. `line` is where that starts.
    pub fn refill(&mut self, line: u64) -> Result<(), Problem> {
        self.cancel.check()?;
        self.buffer.drain(..std::mem::take(&mut self.start));
        if self.buffer.len() >= limits::ROW_BYTES {
            return Err(Problem::error(format!(
                "The row on line {line} is too long: the limit is {} MiB.",
                limits::ROW_BYTES >> 20
            ))
            .cure("Look there for a quote or bracket that is never closed."));
        }
        let wanted = self.buffer.len().max(CHUNK);
        self.buffer.reserve(wanted);
        self.is_at_end =
            self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.buffer).map_err(unreadable)? < wanted;
        Ok(())
    }

    /// Checks that the next `length` bytes are text.
    pub fn check_text(&mut self, length: usize, line: u64) -> Result<(), Stop> {
        let bytes = &self.buffer[self.start..self.start + length];
        if bytes.is_ascii() {
            return Ok(());
        }
        match std::str::from_utf8(bytes) {
            Ok(text) if !(self.is_decoded && text.contains('\u{fffd}')) => self.has_seen_utf8 = true,
            Err(error) if !self.has_seen_utf8 && bytes[..error.valid_up_to()].is_ascii() => {
                return Err(Stop::NotUtf8(line));
            }
            _ => return Err(wrong_encoding(line).into()),
        }
        Ok(())
    }
}

pub(crate) fn wrong_encoding(line: u64) -> Problem {
    Problem::error(format!("Line {line} has bytes that do not belong to the file's encoding."))
        .cure("Save the file as UTF-8, or set encoding.")
}

/// Latin text in UTF-16 has a zero in every other byte.
fn unmarked_utf16(head: &[u8]) -> Option<&'static Encoding> {
    let pairs = head[..head.len().min(512)].as_chunks::<2>().0;
    let is_zero_at =
        |side: usize| pairs.iter().filter(|pair| pair[side] == 0 && pair[1 - side] != 0).count() * 2 > pairs.len();
    [(1, UTF_16LE), (0, UTF_16BE)].into_iter().find(|(side, _)| is_zero_at(*side)).map(|(_, encoding)| encoding)
}

/// A file's format, by its content first and its extension second.
pub fn detect_format(path: &Path) -> Result<FileFormat, Problem> {
    let name = path.to_string_lossy().to_lowercase();
    let has_extension =
        |extensions: &[&str]| extensions.iter().any(|extension| name.trim_end_matches(".gz").ends_with(extension));
    let (cancel, mut magic) = (Cancel::default(), Vec::new());
    File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic)).map_err(unreadable)?;
    if has_extension(&[".parquet"]) || (magic == b"PAR1" && !has_extension(&[".csv", ".tsv", ".txt"])) {
        return Ok(FileFormat::Parquet);
    }
    if magic == b"PK\x03\x04" || magic == b"\xd0\xcf\x11\xe0" {
        return Err(
            Problem::error("It is a workbook or a zip archive.").cure("Save or unpack it as CSV, JSON or Parquet.")
        );
    }
    let mut input = Input::open(path, None, Watch { cancel: &cancel, advanced: &|_| {} })?;
    input.refill(1)?;
    if input.bytes().iter().take(1024).filter(|byte| **byte == 0).count() > 4 {
        return Err(Problem::error("It is neither text nor Parquet.").cure("Save it as CSV, JSON or Parquet."));
    }
    let start: Vec<u8> = input.bytes().iter().copied().filter(|byte| !byte.is_ascii_whitespace()).take(2).collect();
    let looks_like_json = matches!(&start[..], b"[{" | b"{\"" | b"[]") && !has_extension(&[".csv", ".tsv", ".psv"]);
    Ok(if looks_like_json || has_extension(&[".json", ".jsonl", ".ndjson"]) {
        FileFormat::Json
    } else {
        FileFormat::Csv
    })
}
