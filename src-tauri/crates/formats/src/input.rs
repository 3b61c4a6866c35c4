//! A file as UTF-8 bytes, whatever its compression and encoding.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;
use std::rc::Rc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};
use encoding_rs_io::DecodeReaderBytesBuilder;
use tutti_model::{Cancel, Problem, limits, names};

const CHUNK: usize = 1 << 18;
/// The bytes from which an encoding is guessed.
const GUESSED_BYTES: usize = 1 << 16;

/// Lets a long read be stopped and followed.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub cancel: &'a Cancel,
    /// Told of each further stretch of a file that has been read, in bytes.
    pub advanced: &'a dyn Fn(u64),
}

/// A file that knows how much of it has been read.
#[derive(Clone)]
pub(crate) struct Counted<'a> {
    file: Rc<(File, Cell<u64>)>,
    advanced: &'a dyn Fn(u64),
}

impl<'a> Counted<'a> {
    pub fn open(path: &Path, watch: Watch<'a>) -> Result<Counted<'a>, Problem> {
        Ok(Counted { file: Rc::new((File::open(path).map_err(unreadable)?, Cell::new(0))), advanced: watch.advanced })
    }
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = (&self.file.0).read(buffer)?;
        self.file.1.update(|read| read + length as u64);
        (self.advanced)(length as u64);
        Ok(length)
    }
}

impl Seek for Counted<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        (&self.file.0).seek(to)
    }
}

pub(crate) fn check_expansion(packed: u64, unpacked: u64) -> Result<(), Problem> {
    if unpacked > limits::FREELY_UNPACKED_BYTES.max(packed.saturating_mul(limits::EXPANSION)) {
        let cause = format!("It unpacks to more than {} times its size, which is the limit.", limits::EXPANSION);
        return Err(Problem::error(cause).cure("If the file is sound, unpack it first."));
    }
    Ok(())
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
    /// `None` for a sheet.
    pub encoding: Option<&'static Encoding>,
    /// Nothing has named the encoding, and all has been ASCII so far.
    is_undecided: bool,
    is_guessed: bool,
    /// The file that the bytes come from, and how many it has given.
    file: Option<Counted<'a>>,
    unpacked: u64,
}

pub(crate) fn unreadable(error: io::Error) -> Problem {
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
    pub fn of_sheet(reader: Box<dyn Read + 'a>, cancel: &'a Cancel) -> Input<'a> {
        let (buffer, start, is_at_end, is_verbatim, encoding, is_undecided, is_guessed, file, unpacked) =
            Default::default();
        Input {
            reader,
            cancel,
            buffer,
            start,
            is_at_end,
            is_verbatim,
            encoding,
            is_undecided,
            is_guessed,
            file,
            unpacked,
        }
    }

    /// `bytes` come from `source`, and are all of it if they are `whole`.
    pub fn new(
        bytes: Box<dyn Read + 'a>,
        source: Counted<'a>,
        is_whole: bool,
        encoding: Option<&'static Encoding>,
        cancel: &'a Cancel,
    ) -> Result<Input<'a>, Problem> {
        let mut file = BufReader::new(bytes);
        let is_gzip = file.fill_buf().map_err(unreadable)?.starts_with(&[0x1f, 0x8b]);
        let mut bytes: Box<dyn BufRead> = match is_gzip {
            true => Box::new(BufReader::new(flate2::bufread::MultiGzDecoder::new(file))),
            false => Box::new(file),
        };
        let marked = Encoding::for_bom(bytes.fill_buf().map_err(unreadable)?);
        bytes.consume(marked.map_or(0, |(_, length)| length));
        let known = marked.map(|(encoding, _)| encoding).or(encoding);
        let (is_verbatim, is_undecided) = (is_whole && !is_gzip, known.is_none());
        let mut input = Input { is_verbatim, is_undecided, file: Some(source), ..Input::of_sheet(bytes, cancel) };
        input.decode(known.unwrap_or(UTF_8), Vec::new());
        Ok(input)
    }

    /// Decodes these bytes, and all that have not been read.
    fn decode(&mut self, encoding: &'static Encoding, first: Vec<u8>) {
        let bytes = io::Cursor::new(first).chain(std::mem::replace(&mut self.reader, Box::new(io::empty())));
        self.reader = match encoding == UTF_8 {
            true => Box::new(bytes),
            false => Box::new(DecodeReaderBytesBuilder::new().encoding(Some(encoding)).build(bytes)),
        };
        (self.encoding, self.is_verbatim) = (Some(encoding), self.is_verbatim && encoding == UTF_8);
    }

    /// Takes back the buffer from `start` on, to read it in the encoding that it seems to have.
    fn guess_encoding(&mut self, start: usize) -> Result<(), Problem> {
        let mut bytes = self.buffer.split_off(start);
        self.reader.by_ref().take(GUESSED_BYTES as u64).read_to_end(&mut bytes).map_err(unreadable)?;
        // If that line is UTF-8, a stray byte further on must fail its own line, and not garble all the others.
        let line = bytes.split(|byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
        let encoding =
            if std::str::from_utf8(line).is_ok() { UTF_8 } else { guess(&bytes[..bytes.len().min(GUESSED_BYTES)]) };
        (self.is_undecided, self.is_guessed) = (false, true);
        self.decode(encoding, bytes);
        Ok(())
    }

    pub fn encoding_note(&self) -> Option<Problem> {
        let name = self.encoding.filter(|encoding| self.is_guessed && *encoding != UTF_8)?.name().to_lowercase();
        let note = Problem::note(format!("It is not UTF-8, and is read as {name}."));
        Some(note.cure("Set encoding if letters look wrong.").at("encoding"))
    }

    pub fn is_sheet(&self) -> bool {
        self.encoding.is_none()
    }

    /// The length of the next line, without its ending and with it.
    pub fn line(&mut self, line: u64) -> Result<Option<(usize, usize)>, Problem> {
        loop {
            let bytes = self.bytes();
            match memchr::memchr2(b'\n', b'\r', bytes).filter(|end| end + 1 < bytes.len() || self.is_at_end) {
                Some(end) => return Ok(Some((end, end + 1 + usize::from(bytes[end..].starts_with(b"\r\n"))))),
                None if self.is_at_end => return Ok((!bytes.is_empty()).then_some((bytes.len(), bytes.len()))),
                None => self.refill(line)?,
            }
        }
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
        let wanted = self.buffer.len().min(limits::ROW_BYTES - self.buffer.len()).max(CHUNK);
        self.buffer.reserve(wanted);
        let length = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.buffer).map_err(unreadable)?;
        // ASCII is the same in every encoding that can be guessed, so the guess waits for a line that has more.
        if self.is_undecided && !self.buffer[self.buffer.len() - length..].is_ascii() {
            let (new, ascii) = (self.buffer.len() - length, Encoding::ascii_valid_up_to(&self.buffer));
            self.guess_encoding(
                memchr::memrchr2(b'\n', b'\r', &self.buffer[new..ascii]).map_or(new, |end| new + end + 1),
            )?;
            return self.refill(line);
        }
        (self.is_at_end, self.unpacked) = (length < wanted, self.unpacked + length as u64);
        self.file.iter().try_for_each(|counted| check_expansion(counted.file.1.get(), self.unpacked))
    }

    /// Reads until so many bytes are at hand, or the file ends.
    pub fn read_ahead(&mut self, length: usize, line: u64) -> Result<(), Problem> {
        while !self.is_at_end && self.bytes().len() < length {
            self.refill(line)?;
        }
        Ok(())
    }

    pub fn is_decoded(&self) -> bool {
        self.encoding.is_some_and(|encoding| encoding != UTF_8)
    }

    /// Checks that the next `length` bytes are text.
    pub fn check_text(&self, length: usize, line: u64) -> Result<(), Problem> {
        if is_text(&self.bytes()[..length], self.is_decoded()) {
            return Ok(());
        }
        Err(Problem::error(format!("Line {line} has bytes that do not belong to the file's encoding."))
            .cure("Save the file as UTF-8, or set encoding.")
            .at("encoding"))
    }
}

/// In decoded text, bytes that the encoding lacks have become U+FFFD.
pub(crate) fn is_text(bytes: &[u8], is_decoded: bool) -> bool {
    bytes.is_ascii() || std::str::from_utf8(bytes).is_ok_and(|text| !(is_decoded && text.contains('\u{fffd}')))
}

/// From words only: the library would take the £ of £5 for a Polish letter.
fn guess(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    for word in bytes.split_inclusive(|byte| *byte < b'@').filter(|word| word.len() > 2) {
        detector.feed(word, false);
    }
    detector.guess(None, Utf8Detection::Deny)
}

/// Refuses a file whose start has the zero bytes that no text has.
pub(crate) fn check_no_zeros(start: &[u8]) -> Result<(), Problem> {
    let zeros = start.iter().take(1024).filter(|byte| **byte == 0).count();
    if zeros * 5 < start.len().clamp(1, 1024) {
        return Ok(());
    }
    Err(Problem::error("It is not text, unless it is UTF-16 with no byte order mark.")
        .cure("For that, set encoding to utf-16le or utf-16be. Otherwise save it as CSV, JSON, xlsx, Parquet or ORC.")
        .suggesting("encoding", "utf-16le")
        .suggesting("encoding", "utf-16be"))
}
