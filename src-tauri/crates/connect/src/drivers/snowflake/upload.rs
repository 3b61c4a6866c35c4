//! A file into an internal stage. `PUT` only says where it goes and under which key; the client encrypts and sends it.

use aes::cipher::block_padding::Pkcs7;
use aes::cipher::{BlockModeEncrypt, KeyInit, KeyIvInit};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use serde_json::{Value, json};
use tutti_model::{Connection, Problem};

use super::session::{Session, persist, text};
use crate::config::Address;
use crate::drivers::s3;
use crate::net::http;
use crate::net::network::{self, random};

struct Sealed {
    body: Bytes,
    /// Of the plain file.
    digest: String,
    /// The file's own key under the stage's, its initial vector, and the description of the stage's key.
    envelope: Option<[String; 3]>,
}

fn sealed(plain: Vec<u8>, material: &Value) -> Result<Sealed, Problem> {
    let digest = STANDARD.encode(ring::digest::digest(&ring::digest::SHA256, &plain));
    let Some(stage_key) = material["queryStageMasterKey"].as_str() else {
        return Ok(Sealed { body: plain.into(), digest, envelope: None });
    };
    let (stage_key, own_key, vector) =
        (STANDARD.decode(stage_key).unwrap_or_default(), random::<32>()?, random::<16>()?);
    macro_rules! encrypted {
        ($cipher:ty, $bytes:literal) => {
            cbc::Encryptor::<$cipher>::new_from_slices(&own_key[..$bytes], &vector)
                .ok()
                .zip(ecb::Encryptor::<$cipher>::new_from_slice(&stage_key).ok())
                .map(|(file, key)| {
                    (file.encrypt_padded_vec::<Pkcs7>(&plain), key.encrypt_padded_vec::<Pkcs7>(&own_key[..$bytes]))
                })
        };
    }
    let encrypted = if stage_key.len() == 16 { encrypted!(aes::Aes128, 16) } else { encrypted!(aes::Aes256, 32) };
    let (body, key) =
        encrypted.ok_or_else(|| Problem::error("The stage's key has neither 128 nor 256 bits.").outside())?;
    let id = material["smkId"].to_string();
    let description = json!({"queryId": material["queryId"], "smkId": id.trim_matches('"'), "keySize": (stage_key.len() * 8).to_string()});
    Ok(Sealed {
        body: body.into(),
        digest,
        envelope: Some([STANDARD.encode(key), STANDARD.encode(vector), description.to_string()]),
    })
}

/// `data` is the answer to `PUT`.
pub async fn upload(session: &Session, data: &Value, name: &str, plain: Vec<u8>) -> Result<(), Problem> {
    let (stage, materials) = (&data["stageInfo"], &data["encryptionMaterial"]);
    let file = sealed(plain, materials.get(0).unwrap_or(materials))?;
    let (bucket, folder) = text(&stage["location"]).split_once('/').unwrap_or((text(&stage["location"]), ""));
    let (path, scheme) = (tutti_model::files::join(folder, name), session.server.split(':').next().unwrap_or_default());
    let (endpoint, keys) = (stage["endPoint"].as_str().filter(|given| !given.is_empty()), &stage["creds"]);
    let (url, prefix, digest_name, proof) = match text(&stage["locationType"]) {
        "S3" => {
            return to_s3(session, stage, bucket, &path, endpoint.map(|host| format!("{scheme}://{host}")), file).await;
        }
        "AZURE" => {
            let host = format!(
                "{}.blob.{}",
                text(&stage["storageAccount"]),
                endpoint.unwrap_or("core.windows.net").trim_start_matches("blob.")
            );
            let url = format!(
                "{scheme}://{host}/{bucket}/{}?{}",
                http::encoded(&path)?,
                text(&keys["AZURE_SAS_TOKEN"]).trim_start_matches('?')
            );
            (url, "x-ms-meta-", "sfcdigest", Some(("x-ms-blob-type".to_owned(), "BlockBlob".to_owned())))
        }
        "GCS" => match stage["presignedUrl"].as_str().filter(|url| !url.is_empty()) {
            Some(url) => (url.to_owned(), "x-goog-meta-", "sfc-digest", None),
            None => {
                let regional = (stage["useRegionalUrl"] == true)
                    .then(|| format!("storage.{}.rep.googleapis.com", text(&stage["region"]).to_lowercase()));
                let url = format!(
                    "{scheme}://{}/{bucket}/{}",
                    endpoint.or(regional.as_deref()).unwrap_or("storage.googleapis.com"),
                    http::encoded(&path)?
                );
                (
                    url,
                    "x-goog-meta-",
                    "sfc-digest",
                    Some(("authorization".to_owned(), format!("Bearer {}", text(&keys["GCS_ACCESS_TOKEN"])))),
                )
            }
        },
        other => {
            return Err(Problem::error(format!("Tutti cannot upload to a stage of the kind {other}."))
                .cure("Set the option staging to a store of your own.")
                .outside());
        }
    };
    let mut headers: Vec<(String, String)> =
        proof.into_iter().chain([(format!("{prefix}{digest_name}"), file.digest)]).collect();
    if let Some([key, vector, description]) = file.envelope {
        let envelope = json!({
            "EncryptionMode": "FullBlob",
            "WrappedContentKey": {"KeyId": "symmKey1", "EncryptedKey": key, "Algorithm": "AES_CBC_256"},
            "EncryptionAgent": {"Protocol": "1.0", "EncryptionAlgorithm": "AES_CBC_256"},
            "ContentEncryptionIV": vector,
            "KeyWrappingMetadata": {"EncryptionLibrary": "Java 5.3.0"},
        });
        headers.extend([
            (format!("{prefix}encryptiondata"), envelope.to_string()),
            (format!("{prefix}matdesc"), description),
        ]);
    }

    let request = |_| {
        Ok(headers.iter().fold(session.uploader.put(&url).body(file.body.clone()), |request, (name, value)| {
            request.header(name, value)
        }))
    };
    persist(5, request).await.map(drop)
}

async fn to_s3(
    session: &Session,
    stage: &Value,
    bucket: &str,
    path: &str,
    endpoint: Option<String>,
    file: Sealed,
) -> Result<(), Problem> {
    let keys = &stage["creds"];
    let given = [
        ("region", &stage["region"]),
        ("access_key", &keys["AWS_KEY_ID"]),
        ("secret_key", &keys["AWS_SECRET_KEY"]),
        ("token", &keys["AWS_TOKEN"]),
    ];
    let options = given.into_iter().filter_map(|(name, value)| Some((name, value.as_str()?.to_owned())));
    let options = options.chain(endpoint.map(|url| ("endpoint", url))).chain([("path_style", "false".into())]);
    let options = options.chain(session.authority.iter().map(|path| ("ca_cert", path.to_string_lossy().into_owned())));
    let connection = Connection { url: format!("s3://{bucket}"), ..Connection::default() };
    let address = Address::new(&connection, &options.map(|(name, value)| (name.to_owned(), value)).collect())?;
    let (client, _) = Box::pin(s3::client::new(&address, "".as_ref())).await?;
    let envelope = ["x-amz-key", "x-amz-iv", "x-amz-matdesc"].into_iter().zip(file.envelope.into_iter().flatten());
    let request =
        client.put_object().bucket(bucket).key(path).content_type("application/octet-stream").body(file.body.into());
    let request = envelope
        .fold(request.metadata("sfc-digest", file.digest), |request, (name, value)| request.metadata(name, value));
    Box::pin(request.send())
        .await
        .map(drop)
        .map_err(|error| network::lost("Snowflake's stage", &network::causes(&error)))
}
