//! What the games need of a terminal: keys in, frames out, and the terminal left as it was found.

use crate::cli::Outcome;
use ratatui::crossterm::event::{self, KeyCode, KeyModifiers};
use ratatui::layout::{Constraint, Rect, Size};
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Block, Clear, Paragraph, Wrap};
use ratatui::{DefaultTerminal, Frame};
use std::io::{IsTerminal, stdin, stdout};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

/// The terminal, for as long as a game has it.
pub struct Terminal {
    terminal: DefaultTerminal,
    screen: Size,
    quit: Arc<AtomicBool>,
    _restore: Restore,
}

/// Restores the terminal on any way out. On a panic ratatui's hook does so first, so that the message can be read.
struct Restore;

impl Drop for Restore {
    fn drop(&mut self) {
        // Leaving the alternate screen a second time would move the cursor back over that message.
        if ratatui::crossterm::terminal::is_raw_mode_enabled().unwrap_or(true) {
            ratatui::restore();
        }
    }
}

impl Terminal {
    /// Takes the terminal over for the program called `game`, which draws on an area of the size `screen`.
    pub fn open(game: &str, screen: Size) -> Outcome<Self> {
        if !stdin().is_terminal() || !stdout().is_terminal() {
            return Err(format!("{game} needs a terminal to play in; pass --headless to let it play itself").into());
        }
        let quit = Arc::new(AtomicBool::new(false));
        for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
            signal_hook::flag::register(signal, Arc::clone(&quit))?;
        }
        let restore = Restore;
        let terminal = ratatui::try_init().map_err(|error| format!("cannot set the terminal up: {error}"))?;
        Ok(Self { terminal, screen, quit, _restore: restore })
    }

    /// Whether the game was asked to end: by Q, Escape, Ctrl-C or a signal.
    pub fn should_quit(&self) -> bool {
        self.quit.load(Ordering::Relaxed)
    }

    /// Whether the terminal is large enough to show the game.
    pub fn fits(&self) -> Outcome<bool> {
        let size = self.terminal.size()?;
        Ok(size.width >= self.screen.width && size.height >= self.screen.height)
    }

    /// Has `paint` fill the game's area in the middle of the terminal, or asks for a larger terminal.
    pub fn draw(&mut self, paint: impl FnOnce(&mut Frame, Rect)) -> Outcome {
        let Size { width, height } = self.screen;
        self.terminal.draw(|frame| {
            let area = frame.area().centered(Constraint::Length(width), Constraint::Length(height));
            if area.as_size() == self.screen {
                paint(frame, area);
            } else {
                let plea = format!("Make the terminal at least {width} by {height}, or press Q to quit.");
                frame.render_widget(Paragraph::new(plea).wrap(Wrap { trim: true }), frame.area());
            }
        })?;
        Ok(())
    }

    /// The next key, with letters in lower case. It is `None` if there is none by `deadline`, or the key was to quit.
    pub fn next_key(&mut self, deadline: Instant) -> Outcome<Option<KeyCode>> {
        while event::poll(deadline.saturating_duration_since(Instant::now()))? {
            let Some(key) = event::read()?.as_key_event().filter(|key| !key.is_release()) else { continue };
            let code = key.code.as_char().map_or(key.code, |letter| KeyCode::Char(letter.to_ascii_lowercase()));
            let is_interrupt = code == KeyCode::Char('c') && key.modifiers.contains(KeyModifiers::CONTROL);
            if is_interrupt || matches!(code, KeyCode::Char('q') | KeyCode::Esc) {
                self.quit.store(true, Ordering::Relaxed);
                break;
            }
            return Ok(Some(code));
        }
        Ok(None)
    }
}

/// Draws a box with a title and some lines of text over the middle of `area`.
pub fn notice(frame: &mut Frame, area: Rect, title: &str, text: &str) {
    let mut lines = vec![Line::from(title).bold().light_yellow(), Line::default()];
    lines.extend(text.lines().map(Line::from));
    let width = lines.iter().map(Line::width).max().unwrap_or(0);
    let place = area.centered(Constraint::Length(width as u16 + 6), Constraint::Length(lines.len() as u16 + 2));
    frame.render_widget(Clear, place);
    frame.render_widget(Paragraph::new(lines).centered().block(Block::bordered()).white().on_black(), place);
}
