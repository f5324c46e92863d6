//! Draws the world of a [`View`](crate::view::View). It only reads, so it needs no system.

use crate::controls::Controls;
use crate::game::{
    self, Aim, Armed, Armour, Field, Gun, Heavy, MemberOf, Phase, Pos, Reload, Side, Spot, Squad, Stance, Wreck,
};
use crate::view::Spark;
use glam::Vec2;
use heddle_ecs::Has;
use heddle_ecs::prelude::*;
use heddle_examples::terminal::notice;
use ratatui::Frame;
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::{Layout, Rect, Size};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType};

/// The map and its border, with a line above and a line below.
pub const SCREEN: Size = Size::new(Spot::COLUMNS as u16 + 2, Spot::ROWS as u16 + 4);

const KEYS: &str = "1-4, 0: select  arrows: point  space: march  F: hunt  H: hold  P: pause  Q: quit";
const MENU: &str = "\
Your tanks show their squad's number.
Each fires at the nearest enemy. The solid ones are heavy.

Select a squad with 1 to 4, or all of them with 0.
Point with the arrows or WASD, and press space to march there.
F sends them to hunt. H has them hold, and aim better.

Press Enter to start.";

pub fn draw(frame: &mut Frame, screen: Rect, world: &World, controls: &Controls) {
    let [status, middle, keys] = screen.layout(&Layout::vertical([1, SCREEN.height - 2, 1]));
    let border = Block::bordered().border_type(BorderType::Rounded).dark_gray().on_black();
    let area = border.inner(middle);
    frame.render_widget(border.title_bottom(squad_line(world, controls)), middle);
    frame.render_widget(Line::from(KEYS).dim().centered(), keys);

    let blue = game::tanks(world, Side::Blue);
    let red = game::tanks(world, Side::Red);
    if game::phase(world) != Phase::Menu {
        let strengths = [format!("Blue {blue}").light_blue(), "    ".into(), format!("Red {red}").light_red()];
        frame.render_widget(Line::from_iter(strengths).bold().centered(), status);
        let mut map = Map { buffer: frame.buffer_mut(), area, field: game::field(world) };
        map.paint_wrecks(world);
        map.paint_turrets(world);
        map.paint_sparks(world);
        map.paint_tanks(world, controls);
        map.paint_cursor(controls.cursor());
    }
    match game::phase(world) {
        Phase::Menu => notice(frame, area, "SKIRMISH", MENU),
        Phase::Play => {}
        Phase::Pause => notice(frame, area, "PAUSED", "Press P to go on, or M to give up and go to the menu."),
        Phase::Over => {
            let verdict = match if controls.side() == Side::Blue { (blue, red) } else { (red, blue) } {
                (0, 0) => "A DRAW",
                (0, _) => "DEFEAT",
                _ => "VICTORY",
            };
            notice(frame, area, verdict, "Press Enter for the menu.");
        }
    }
}

/// The size and stance of each of the player's squads.
fn squad_line(world: &World, controls: &Controls) -> Line<'static> {
    let mut labels: Vec<(u8, Span)> = Vec::new();
    for (entity, squad, stance) in world.query::<(Entity, &Squad, &Stance)>() {
        if squad.side == controls.side() {
            let tanks = world.related::<MemberOf>().sources(entity).len();
            let doing = match stance {
                _ if tanks == 0 => "left",
                Stance::Hold => "holding",
                Stance::March(_) => "marching",
                Stance::Hunt => "hunting",
            };
            let label = if controls.is_selected(squad.number) {
                format!(" [{}] {tanks} {doing} ", squad.number + 1).light_cyan()
            } else {
                format!("  {}  {tanks} {doing} ", squad.number + 1).gray()
            };
            labels.push((squad.number, label));
        }
    }
    labels.sort_by_key(|(number, _)| *number);
    Line::from_iter(labels.into_iter().map(|(_, label)| label)).centered()
}

/// The part of the screen that shows the field, with a character for each `Spot`.
struct Map<'a> {
    buffer: &'a mut Buffer,
    area: Rect,
    field: Field,
}

impl Map<'_> {
    fn cell(&mut self, spot: Spot) -> &mut Cell {
        &mut self.buffer[(self.area.x + u16::from(spot.column), self.area.y + u16::from(spot.row))]
    }

    fn put(&mut self, at: Vec2, symbol: char, style: impl Into<Style>) {
        self.cell(self.field.spot(at)).set_char(symbol).set_style(Style::reset().on_black().patch(style));
    }

    fn paint_wrecks(&mut self, world: &World) {
        for (pos, wreck) in world.query::<(&Pos, &Wreck)>() {
            if wreck.is_burning() {
                self.put(pos.0, '*', Color::LightYellow);
            } else {
                self.put(pos.0, '%', Color::DarkGray);
            }
        }
    }

    fn paint_sparks(&mut self, world: &World) {
        for spark in world.query::<&Spark>() {
            self.put(spark.at, '\'', Color::LightYellow);
        }
    }

    /// A barrel beside each tank, and the trail of a shot that was just fired.
    fn paint_turrets(&mut self, world: &World) {
        let turrets = world.query::<(&Gun, &Aim, &Reload)>();
        for (pos, side, armed) in world.query::<(&Pos, &Side, &Armed)>() {
            let Ok((gun, &Aim(Some(offset)), reload)) = turrets.get(armed.turret) else { continue };
            if reload.0 + 2 > gun.reload_ticks {
                for step in 1..8 {
                    self.put(pos.0 + offset * (step as f32 / 8.0), '·', Color::Yellow);
                }
            }
            let direction = offset.normalize_or_zero().round();
            let barrel = match direction.x * direction.y {
                _ if direction.x == 0.0 => '│',
                0.0 => '─',
                1.0 => '╲',
                _ => '╱',
            };
            self.put(pos.0 + direction * self.field.spot_size(), barrel, colour(*side));
        }
    }

    fn paint_tanks(&mut self, world: &World, controls: &Controls) {
        let members = world.related::<MemberOf>();
        for (tank, pos, armour, is_heavy) in world.query::<(Entity, &Pos, &Armour, Has<Heavy>)>() {
            let Some(Ok(squad)) = members.target(tank).map(|squad| world.get::<Squad>(squad)) else { continue };
            // Shapes differ as well as colours, for terminals that have none.
            let (symbol, colour) = match squad.side {
                side if side != controls.side() => ('X', colour(side)),
                _ if controls.is_selected(squad.number) => (char::from(b'1' + squad.number % 9), Color::LightCyan),
                side => (char::from(b'1' + squad.number % 9), colour(side)),
            };
            let style = if armour.0 > 30 { Style::new().bold() } else { Style::new().dim() };
            self.put(pos.0, symbol, if is_heavy { style.fg(colour).reversed() } else { style.fg(colour) });
        }
    }

    fn paint_cursor(&mut self, cursor: Spot) {
        self.cell(cursor).set_char('+').set_style(Style::reset().black().on_white());
    }
}

fn colour(side: Side) -> Color {
    match side {
        Side::Blue => Color::LightBlue,
        Side::Red => Color::LightRed,
    }
}
