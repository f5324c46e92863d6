//! Draws both worlds. It runs between ticks and only reads, so it needs no system.

use crate::app::App;
use crate::arena::{COLUMNS, Heading, Point, ROWS, TILE};
use crate::pieces::{Armour, Body, Shell, Shield, Tank, Team};
use crate::ui::{Caption, Drift, Spark};
use heddle_ecs::prelude::*;
use heddle_examples::terminal::notice;
use ratatui::Frame;
use ratatui::layout::{Layout, Rect, Size};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType};

/// A tile is 3 by 3 pixels, and a character two pixels, one above the other.
const PIXEL: i32 = TILE / 3;
const WIDTH: usize = COLUMNS as usize * 3;
const HEIGHT: usize = (ROWS as usize * 3).next_multiple_of(2);
/// The arena and its border, with a line above and a line below.
pub const SCREEN: Size = Size::new(WIDTH as u16 + 2, HEIGHT as u16 / 2 + 4);

const KEYS: &str = "arrows or WASD: turn, drive   space: fire   P: pause   Q: quit";

/// The pixels of a tile, row by row. Shapes differ as well as colours, for terminals that have none.
type Sprite = [u8; 3];
const STEEL: Sprite = [0b111, 0b111, 0b111];
const BRICK: Sprite = [0b111, 0b101, 0b111];
const RUBBLE: Sprite = [0b101, 0b010, 0b101];

fn tank_sprite(heading: Heading) -> Sprite {
    match heading {
        Heading::Up => [0b010, 0b111, 0b101],
        Heading::Down => [0b101, 0b111, 0b010],
        Heading::Left => [0b011, 0b110, 0b011],
        Heading::Right => [0b110, 0b011, 0b110],
    }
}

pub fn draw(frame: &mut Frame, screen: Rect, app: &App) {
    let [status, arena, keys] = screen.layout(&Layout::vertical([1, SCREEN.height - 2, 1]));
    frame.render_widget(status_line(app), status);
    frame.render_widget(Line::from(KEYS).dim().centered(), keys);

    let border = Block::bordered().border_type(BorderType::Rounded).dark_gray().on_black();
    let field = border.inner(arena);
    frame.render_widget(border, arena);
    let mut pixels = Pixels([[None; WIDTH]; HEIGHT]);
    pixels.paint_game(app.game_world());
    pixels.paint_sparks(app.ui_world());
    pixels.show(frame, field);

    for (Caption(text), drift) in app.ui_world().query::<(&Caption, &Drift)>() {
        let column = (drift.at().x / PIXEL).max(0) as u16;
        let row = (drift.at().y / PIXEL / 2).max(0) as u16;
        let width = text.len() as u16;
        let place = Rect::new((field.x + column).saturating_sub(width / 2), field.y + row, width, 1).clamp(field);
        frame.render_widget(text.as_str().bold().white().on_black(), place);
    }
    if app.game().is_over() {
        notice(frame, field, "GAME OVER", &format!("{} points. Press R to play again.", app.game().score));
    } else if app.is_paused() && app.game().wave == 0 {
        notice(frame, field, "TANKS", "You are the green tank. Press space to start.");
    } else if app.is_paused() {
        notice(frame, field, "PAUSED", "Press space to go on, or R to start again.");
    }
}

fn status_line(app: &App) -> Line<'static> {
    let game = app.game();
    let tanks = app.game_world().query::<&Tank>();
    let enemies = game.reserves as usize + tanks.iter().filter(|tank| tank.team == Team::Enemy).count();
    let figures = format!("Score {}    Wave {}    Enemies {enemies}    Lives ", game.score, game.wave.max(1));
    Line::from(vec![figures.bold(), "♥".repeat(game.lives as usize).light_red()]).centered()
}

struct Pixels([[Option<Color>; WIDTH]; HEIGHT]);

impl Pixels {
    fn paint_game(&mut self, game: &World) {
        for (body, armour) in game.query::<(&Body, Option<&Armour>)>().filter::<Without<Tank>>() {
            match armour {
                None => self.sprite(body.at, STEEL, Color::DarkGray),
                Some(Armour(1)) => self.sprite(body.at, RUBBLE, Color::Red),
                Some(_) => self.sprite(body.at, BRICK, Color::Red),
            }
        }
        for (body, tank, armour, shield) in game.query::<(&Body, &Tank, &Armour, Option<&Shield>)>() {
            let colour = match tank.team {
                Team::Player if shield.is_some_and(|shield| shield.0 % 16 < 6) => Color::White,
                Team::Player => Color::LightGreen,
                Team::Enemy if armour.0 > 1 => Color::LightMagenta,
                Team::Enemy => Color::LightCyan,
            };
            self.sprite(body.at, tank_sprite(tank.heading), colour);
        }
        for shell in game.query::<&Shell>() {
            self.dot(shell.at, if shell.team == Team::Player { Color::LightGreen } else { Color::White });
        }
    }

    fn paint_sparks(&mut self, ui: &World) {
        for spark in ui.query::<&Drift>().filter::<With<Spark>>() {
            self.dot(spark.at(), if spark.seconds_left > 0.15 { Color::LightYellow } else { Color::Yellow });
        }
    }

    fn sprite(&mut self, middle: Point, sprite: Sprite, colour: Color) {
        for (bits, down) in sprite.into_iter().zip(-1..) {
            for right in (-1..=1).filter(|right| bits >> (1 - right) & 1 == 1) {
                self.dot(Point { x: middle.x + right * PIXEL, y: middle.y + down * PIXEL }, colour);
            }
        }
    }

    fn dot(&mut self, at: Point, colour: Color) {
        if at.is_in_arena() {
            self.0[(at.y / PIXEL) as usize][(at.x / PIXEL) as usize] = Some(colour);
        }
    }

    fn show(&self, frame: &mut Frame, field: Rect) {
        for place in field.positions() {
            let x = usize::from(place.x - field.x);
            let y = usize::from(place.y - field.y) * 2;
            let cell = &mut frame.buffer_mut()[place];
            match (self.0[y][x], self.0[y + 1][x]) {
                (None, None) => continue,
                (Some(upper), None) => cell.set_char('▀').set_fg(upper),
                (None, Some(lower)) => cell.set_char('▄').set_fg(lower),
                (Some(upper), Some(lower)) if upper == lower => cell.set_char('█').set_fg(upper),
                (Some(upper), Some(lower)) => cell.set_char('▀').set_fg(upper).set_bg(lower),
            };
        }
    }
}
