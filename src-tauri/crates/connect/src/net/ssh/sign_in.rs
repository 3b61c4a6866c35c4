//! By a key, by a password, or else by the agent.

use ssh2::{ErrorCode, KeyboardInteractivePrompt, Prompt, Session};
use tutti_model::Problem;

use super::Host;
use crate::config::Secret;

/// Many servers ask for the password as a question.
struct Answering<'a>(&'a str);

impl KeyboardInteractivePrompt for Answering<'_> {
    fn prompt<'p>(&mut self, _user: &str, _instructions: &str, prompts: &[Prompt<'p>]) -> Vec<String> {
        prompts.iter().map(|prompt| if prompt.echo { String::new() } else { self.0.to_owned() }).collect()
    }
}

fn by_agent(session: &Session, user: &str) -> Result<(), Problem> {
    let identities = session.agent().and_then(|mut agent| {
        agent.connect().and_then(|()| agent.list_identities())?;
        Ok((agent.identities()?, agent))
    });
    let cause = match identities {
        Ok((keys, agent)) if keys.iter().any(|key| agent.userauth(user, key).is_ok()) => return Ok(()),
        Ok((keys, _)) => format!("The server takes none of the SSH agent's {} keys for the user {user}.", keys.len()),
        Err(_) => "It has no password and no key, and no SSH agent answers.".into(),
    };
    Err(Problem::error(cause).cure("Give a password or the option key, or add a key with ssh-add."))
}

impl Host {
    pub(super) fn sign_in(&self, session: &Session) -> Result<(), Problem> {
        let own = || ["USER", "USERNAME"].into_iter().find_map(|name| std::env::var(name).ok());
        let user = self.address.user.clone().or_else(own);
        let user = user.ok_or_else(|| Problem::error("It names no user.").cure("Write it like ssh://user@host."))?;
        let password = self.address.password.as_ref().map(Secret::expose);
        match (self.address.option(&["key"]), password) {
            (Some(key), _) => self.by_key(session, &user, key, self.address.option(&["passphrase"]).or(password)),
            (None, Some(password)) => {
                let asks = session.auth_methods(&user).is_ok_and(|methods| !methods.contains("password"));
                let outcome = match asks {
                    true => session.userauth_keyboard_interactive(&user, &mut Answering(password)),
                    false => session.userauth_password(&user, password),
                };
                let refused = Problem::error(format!("The server refuses the password of the user {user}."));
                outcome.map_err(|_| {
                    refused.cure("Check both the user and the password, and that the server allows passwords.")
                })
            }
            (None, None) => by_agent(session, &user),
        }
    }

    fn by_key(&self, session: &Session, user: &str, key: &str, passphrase: Option<&str>) -> Result<(), Problem> {
        const UNREADABLE: ErrorCode = ErrorCode::Session(-16);
        let file = self.path(key);
        std::fs::File::open(&file).map_err(|error| Problem::io("read", &file, &error))?;
        session.userauth_pubkey_file(user, None, &file, passphrase).map_err(|error| match error.code() {
            UNREADABLE => Problem::error(format!("The key {} cannot be opened.", file.display()))
                .cure("Check its passphrase, and that it is a private key in OpenSSH's or PEM format."),
            _ => Problem::error(format!("The server refuses the key {} for the user {user}.", file.display()))
                .cure("Check its passphrase, and that its public key is in that user's authorized_keys."),
        })
    }
}
