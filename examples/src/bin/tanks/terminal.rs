//! The interactive loop: keys in, frames out, and the terminal left as it was found.

use crate::app::App;
use crate::arena::Heading;
use crate::draw;
use heddle_examples::cli::Outcome;
use ratatui::crossterm::event::{self, KeyCode, KeyEvent, KeyModifiers};
use std::io::{IsTerminal, stdin, stdout};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(16);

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

pub fn play(app: &mut App) -> Outcome {
    if !stdin().is_terminal() || !stdout().is_terminal() {
        return Err("tanks needs a terminal to play in; pass --headless to let it play itself".into());
    }
    let killed = Arc::new(AtomicBool::new(false));
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&killed))?;
    }
    let _restore = Restore;
    let mut terminal = ratatui::try_init().map_err(|error| format!("cannot set the terminal up: {error}"))?;

    app.set_paused(true)?;
    let mut last_frame = Instant::now();
    while !killed.load(Ordering::Relaxed) {
        terminal.draw(|frame| draw::draw(frame, app))?;
        while event::poll(FRAME.saturating_sub(last_frame.elapsed()))? {
            if let Some(key) = event::read()?.as_key_event().filter(|key| !key.is_release())
                && press(app, key)?.is_break()
            {
                return Ok(());
            }
        }
        if !draw::fits(terminal.size()?) {
            app.set_paused(true)?;
        }
        let now = Instant::now();
        app.advance((now - last_frame).as_secs_f32())?;
        last_frame = now;
    }
    Ok(())
}

fn press(app: &mut App, key: KeyEvent) -> Outcome<ControlFlow<()>> {
    let code = key.code.as_char().map_or(key.code, |letter| KeyCode::Char(letter.to_ascii_lowercase()));
    match code {
        KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => return Ok(ControlFlow::Break(())),
        KeyCode::Char('q') | KeyCode::Esc => return Ok(ControlFlow::Break(())),
        // R is too close to WASD to end a game in progress.
        KeyCode::Char('r') if app.is_paused() || app.game().is_over() => {
            app.restart()?;
            app.set_paused(false)?;
        }
        KeyCode::Char('p' | ' ') | KeyCode::Enter if app.is_paused() => app.set_paused(false)?,
        _ if app.is_paused() => {}
        KeyCode::Char('p') => app.set_paused(true)?,
        KeyCode::Char(' ') => app.orders().fire = true,
        KeyCode::Char('w') | KeyCode::Up => app.orders().go = Some(Heading::Up),
        KeyCode::Char('s') | KeyCode::Down => app.orders().go = Some(Heading::Down),
        KeyCode::Char('a') | KeyCode::Left => app.orders().go = Some(Heading::Left),
        KeyCode::Char('d') | KeyCode::Right => app.orders().go = Some(Heading::Right),
        _ => {}
    }
    Ok(ControlFlow::Continue(()))
}
