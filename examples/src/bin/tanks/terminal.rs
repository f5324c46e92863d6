//! The interactive loop: keys in, frames out.

use crate::app::App;
use crate::arena::Heading;
use crate::draw;
use heddle_examples::cli::Outcome;
use heddle_examples::terminal::Terminal;
use ratatui::crossterm::event::KeyCode;
use std::time::{Duration, Instant};

const FRAME: Duration = Duration::from_millis(16);

pub fn play(app: &mut App) -> Outcome {
    let mut terminal = Terminal::open("tanks", draw::SCREEN)?;
    app.set_paused(true)?;
    let mut last_frame = Instant::now();
    while !terminal.should_quit() {
        terminal.draw(|frame, screen| draw::draw(frame, screen, app))?;
        while let Some(key) = terminal.next_key(last_frame + FRAME)? {
            press(app, key)?;
        }
        if !terminal.fits()? {
            app.set_paused(true)?;
        }
        let now = Instant::now();
        app.advance((now - last_frame).as_secs_f32())?;
        last_frame = now;
    }
    Ok(())
}

fn press(app: &mut App, key: KeyCode) -> Outcome {
    match key {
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
    Ok(())
}
