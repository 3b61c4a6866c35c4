//! Sending alerts. Each is stored first, and tried again until it arrives or half a day has passed. One job's alerts to
//! one address leave in their order, and wait for no others.

use std::collections::HashSet;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use chrono::{DateTime, Utc};
use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::{Message, SmtpTransport, Transport};
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use tutti_model::schedule::Alert;
use tutti_model::{Cancel, Problem};
use tutti_store::Pending;

use super::Duty;
use super::alerts::{Head, Letter, News};
use crate::Project;

const ATTEMPTS: u32 = 20;
/// The most jobs whose alerts are on their way to one address.
const AT_ONCE: usize = 8;

/// A job and an address.
pub type Channel = (String, String);

/// Where mail is sent through.
#[derive(Default)]
pub struct Mailer(Option<(SmtpTransport, Mailbox)>);

#[derive(Serialize, Deserialize, TS)]
pub struct Delivery {
    /// A mail address, or a webhook's host.
    pub to: String,
    /// Why it has not arrived.
    pub error: Option<String>,
}

impl Mailer {
    pub const SENDER: &str = "tutti@localhost";

    /// By `TUTTI_SMTP_URL`.
    pub fn from_environment(from: &str) -> Result<Mailer, Problem> {
        Mailer::new(std::env::var("TUTTI_SMTP_URL").ok().as_deref(), from)
    }

    pub fn new(url: Option<&str>, from: &str) -> Result<Mailer, Problem> {
        let Some(url) = url else { return Ok(Mailer(None)) };
        let cure = "Write it like smtps://user:password@host, or smtp://host:587?tls=required.";
        let server = url
            .strip_prefix("smtp://")
            .filter(|_| !url.contains("tls=required"))
            .and_then(|rest| rest.rsplit_once('@'));
        let host = server.map(|(_, server)| server.split(['/', '?']).next().unwrap_or(server));
        if host.is_some_and(|host| !tutti_connect::is_loopback(host.rsplit_once(':').map_or(host, |(host, _)| host))) {
            return Err(Problem::error("The mail server's password would cross the network in the clear.").cure(cure));
        }
        let builder = SmtpTransport::from_url(url)
            .map_err(|_| Problem::error("The mail server's URL cannot be read.").cure(cure))?;
        let sender = from.parse().map_err(|_| Problem::error("The sender is no mail address."))?;
        Ok(Mailer(Some((builder.timeout(Some(Duration::from_secs(20))).build(), sender))))
    }

    fn mail(&self, to: &str, subject: &str, text: &str, Head { id, at, .. }: &Head) -> Result<(), String> {
        let (transport, from) = self.0.as_ref().ok_or("TUTTI_SMTP_URL is not set")?;
        let id = if id.is_empty() { crate::locks::digest(&[to, text].concat()) } else { id.clone() };
        let message = Message::builder()
            .from(from.clone())
            .to(to.parse().map_err(|_| "that is no mail address")?)
            .subject(subject)
            .date(at.parse().unwrap_or(Utc::now()).into())
            .message_id(Some(format!("<{id}@{}>", from.email.domain())))
            .header(ContentType::TEXT_PLAIN)
            .body(text.to_owned());
        transport.send(&message.map_err(|error| error.to_string())?).map(drop).map_err(|error| error.to_string())
    }

    fn send(&self, letter: &Letter, cancel: &Cancel) -> Result<(), String> {
        match letter {
            Letter::Mail { to, subject, text, head } => self.mail(to, subject, text, head),
            Letter::Webhook { url, body, .. } => {
                tutti_connect::remote::call_webhook(url, body, cancel).map_err(|problem| problem.cause.clone())
            }
        }
    }
}

fn channel(letter: &Letter) -> Channel {
    (letter.head().job.clone(), letter.address().to_owned())
}

impl Duty {
    fn waiting_letters(&self) -> Result<impl Iterator<Item = Pending<Letter>> + use<>, Problem> {
        Ok(self.project.store.outbox()?.into_iter().filter(|pending| !pending.is_given_up))
    }

    /// Sends a channel's letters until one has to wait.
    fn deliver_to(&self, own: &Channel, now: i64, cancel: &Cancel) -> Result<(), Problem> {
        let letters = self.waiting_letters()?.filter(|pending| channel(&pending.letter) == *own);
        for Pending { id, letter, attempts, .. } in letters.take_while(|pending| pending.due <= now) {
            let Err(why) = self.settings.mailer.send(&letter, cancel) else {
                self.project.store.forget_alert(id)?;
                continue;
            };
            if !cancel.is_cancelled() {
                let is_given_up = attempts + 1 >= ATTEMPTS;
                tracing::warn!(alert = id, attempts, will_retry = !is_given_up, why, "alert not delivered");
                self.project.store.note_failed_delivery(id, &why, now + (5_i64 << attempts).min(3_600), is_given_up)?;
            }
            break;
        }
        Ok(())
    }

    /// Starts a thread for each channel whose first letter is due, unless it has one.
    pub(super) fn start_deliveries(
        self: &Arc<Self>,
        now: DateTime<Utc>,
        cancel: &Cancel,
    ) -> Result<Vec<JoinHandle<()>>, Problem> {
        let (mut seen, mut threads) = (HashSet::new(), Vec::new());
        for first in self.waiting_letters()?.filter(|pending| seen.insert(channel(&pending.letter))) {
            let (own, mut busy) = (channel(&first.letter), self.delivering.lock());
            if first.due > now.timestamp()
                || busy.contains(&own)
                || busy.iter().filter(|other| other.1 == own.1).count() >= AT_ONCE
            {
                continue;
            }
            let (duty, cancel, taken) = (self.clone(), cancel.clone(), own.clone());
            let deliver = move || {
                let outcome = crate::guarded(|| duty.deliver_to(&own, now.timestamp(), &cancel));
                outcome.and_then(|outcome| outcome).unwrap_or_else(|problem| tracing::error!("{problem}"));
                duty.delivering.lock().remove(&own);
            };
            threads.push(std::thread::Builder::new().spawn(deliver).map_err(crate::no_thread)?);
            busy.insert(taken);
        }
        Ok(threads)
    }

    /// Sends the alerts that are due, and waits for that.
    pub fn deliver(self: &Arc<Self>, now: DateTime<Utc>) -> Result<(), Problem> {
        self.start_deliveries(now, &self.cancel)
            .map(|threads| threads.into_iter().for_each(|thread| drop(thread.join())))
    }
}

impl Project {
    /// Sends a test to each of an alert's addresses, at once and only once.
    pub fn test_alert(
        &self,
        job: &str,
        alert: &Alert,
        duty: Option<&Duty>,
        cancel: &Cancel,
    ) -> Result<Vec<Delivery>, Problem> {
        let own = duty.map_or_else(|| Mailer::from_environment(Mailer::SENDER), |_| Ok(Mailer::default()))?;
        let (mailer, link) =
            duty.map_or((&own, None), |duty| (&duty.settings.mailer, duty.settings.public_url.as_deref()));
        let news = News { job, event: "test", verb: "is testing this alert", run: None, step: None, cause: "" };
        let send =
            |letter: Letter| Delivery { to: letter.shown_address().into(), error: mailer.send(&letter, cancel).err() };
        Ok(self.letters(alert, news, link).into_iter().map(send).collect())
    }
}
