//! A safe way to call libyaml's parser.
//!
//! Ansible reads YAML with libyaml, so only this parser accepts exactly the same texts. Parsers for
//! YAML 1.2 refuse some of them, and the port to safe Rust panics on others, such as `[!tag, a]`.

use std::ffi::CStr;
use std::mem::MaybeUninit;
use std::ops::Range;

use libyaml_rs as sys;

use super::{Problem, Style, line_and_column};

pub(super) struct Event {
    pub kind: Kind,
    pub anchor: Option<String>,
    pub tag: Option<String>,
    /// In bytes, with the anchor and the tag.
    pub range: Range<usize>,
}

pub(super) enum Kind {
    Scalar(String, Style),
    Alias(String),
    ListStart(Style),
    MapStart(Style),
    /// The end of a list or a mapping.
    End,
    /// The start of the text, or the start or end of a document.
    Boundary,
    EndOfText,
}

pub(super) struct Parser<'a> {
    /// libyaml keeps pointers into its own state, so that must never move.
    state: *mut sys::yaml_parser_t,
    source: &'a str,
}

impl<'a> Parser<'a> {
    pub fn new(source: &'a str) -> Self {
        let state = Box::into_raw(Box::<sys::yaml_parser_t>::new_uninit()).cast();
        // SAFETY: The first call initialises the allocation, and `source` outlives the parser.
        unsafe {
            assert!(sys::yaml_parser_initialize(state).ok, "libyaml got no memory");
            sys::yaml_parser_set_encoding(state, sys::YAML_UTF8_ENCODING);
            sys::yaml_parser_set_input_string(state, source.as_ptr(), source.len() as u64);
        }
        Self { state, source }
    }

    pub fn next_event(&mut self) -> Result<Event, Problem> {
        let mut raw = MaybeUninit::uninit();
        // SAFETY: `state` is initialised. A call that succeeds fills in the event, whose texts are
        // copied before it is freed.
        unsafe {
            if sys::yaml_parser_parse(self.state, raw.as_mut_ptr()).fail {
                return Err(self.problem());
            }
            let event = copy_event(raw.assume_init_ref());
            sys::yaml_event_delete(raw.as_mut_ptr());
            Ok(event)
        }
    }

    fn problem(&self) -> Problem {
        // SAFETY: `state` is initialised, and each of its messages is null or a static C string.
        let (state, problem, context) = unsafe {
            let state = &*self.state;
            (state, copy_text(state.problem.cast()), copy_text(state.context.cast()))
        };
        let mut message = problem.unwrap_or_else(|| "this is not YAML".into());
        if let Some(context) = context {
            let (line, _) = line_and_column(self.source, state.context_mark.index as usize);
            message += &format!(", {context} that starts in line {line}");
        }
        let is_bad_character = state.error == sys::YAML_READER_ERROR;
        let offset = if is_bad_character { state.problem_offset } else { state.problem_mark.index };
        Problem { message, offset: offset as usize }
    }
}

impl Drop for Parser<'_> {
    fn drop(&mut self) {
        // SAFETY: `new` made this allocation and initialised it, and nothing uses it after this.
        unsafe {
            sys::yaml_parser_delete(self.state);
            drop(Box::from_raw(self.state.cast::<MaybeUninit<sys::yaml_parser_t>>()));
        }
    }
}

/// # Safety
///
/// `text` must be null or point to a C string.
unsafe fn copy_text(text: *const u8) -> Option<String> {
    // SAFETY: The caller promises a C string.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text.cast()) }.to_string_lossy().into_owned())
}

/// # Safety
///
/// `raw` must come from the parser, and must not have been freed.
unsafe fn copy_event(raw: &sys::yaml_event_t) -> Event {
    let flow_if = |is_flow| if is_flow { Style::Flow } else { Style::Any };
    let none = std::ptr::null_mut();
    // SAFETY: `type_` says which member of the union is set, and the parser set its pointers.
    unsafe {
        let (kind, anchor, tag) = match raw.type_ {
            sys::YAML_SCALAR_EVENT => {
                let scalar = raw.data.scalar;
                let bytes = std::slice::from_raw_parts(scalar.value, scalar.length as usize);
                let style = match scalar.style {
                    sys::YAML_PLAIN_SCALAR_STYLE => Style::Plain,
                    sys::YAML_SINGLE_QUOTED_SCALAR_STYLE => Style::SingleQuoted,
                    sys::YAML_LITERAL_SCALAR_STYLE => Style::Literal,
                    sys::YAML_FOLDED_SCALAR_STYLE => Style::Folded,
                    _ => Style::DoubleQuoted,
                };
                let text = String::from_utf8_lossy(bytes).into_owned();
                (Kind::Scalar(text, style), scalar.anchor, scalar.tag)
            }
            sys::YAML_ALIAS_EVENT => {
                (Kind::Alias(copy_text(raw.data.alias.anchor).unwrap_or_default()), none, none)
            }
            sys::YAML_SEQUENCE_START_EVENT => {
                let list = raw.data.sequence_start;
                let style = flow_if(list.style == sys::YAML_FLOW_SEQUENCE_STYLE);
                (Kind::ListStart(style), list.anchor, list.tag)
            }
            sys::YAML_MAPPING_START_EVENT => {
                let map = raw.data.mapping_start;
                let style = flow_if(map.style == sys::YAML_FLOW_MAPPING_STYLE);
                (Kind::MapStart(style), map.anchor, map.tag)
            }
            sys::YAML_SEQUENCE_END_EVENT | sys::YAML_MAPPING_END_EVENT => (Kind::End, none, none),
            sys::YAML_STREAM_END_EVENT | sys::YAML_NO_EVENT => (Kind::EndOfText, none, none),
            _ => (Kind::Boundary, none, none),
        };
        let range = raw.start_mark.index as usize..raw.end_mark.index as usize;
        Event { kind, anchor: copy_text(anchor), tag: copy_text(tag), range }
    }
}
