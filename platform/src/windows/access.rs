//! Keeps a folder or a pipe to the user who runs this process.

#![expect(unsafe_code, reason = "the standard library has no interface to access control")]

use std::ffi::{OsStr, c_void};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::path::Path;
use std::ptr::null_mut;

use windows_sys::Win32::Foundation::{ERROR_SUCCESS, LocalFree};
use windows_sys::Win32::Security::Authorization::{
    ConvertSidToStringSidW, ConvertStringSecurityDescriptorToSecurityDescriptorW, GetSecurityInfo,
    SDDL_REVISION_1, SE_KERNEL_OBJECT,
};
use windows_sys::Win32::Security::{
    DACL_SECURITY_INFORMATION, GetTokenInformation, OWNER_SECURITY_INFORMATION, PSID,
    SECURITY_ATTRIBUTES, SetFileSecurityW, TOKEN_QUERY, TOKEN_USER, TokenUser,
};
use windows_sys::Win32::System::Threading::{GetCurrentProcess, OpenProcessToken};

/// Memory that Windows has allocated for us.
struct Local(*mut c_void);

impl Drop for Local {
    fn drop(&mut self) {
        // SAFETY: it is null, or came from a call that asks for `LocalFree`.
        unsafe { LocalFree(self.0) };
    }
}

/// Names the user as the owner, and lets nobody else in.
pub struct Private(Local);

impl Private {
    pub fn new() -> io::Result<Self> {
        let user = user()?;
        let text = wide(format!("O:{user}D:P(A;OICI;FA;;;{user})").as_ref());
        let mut descriptor = Local(null_mut());
        // SAFETY: the text ends in zero, and the result is written to a live pointer.
        check(unsafe {
            ConvertStringSecurityDescriptorToSecurityDescriptorW(
                text.as_ptr(),
                SDDL_REVISION_1,
                &raw mut descriptor.0,
                null_mut(),
            )
        })?;
        Ok(Self(descriptor))
    }

    /// What is made in the folder later inherits it.
    pub fn apply_to(&self, folder: &Path) -> io::Result<()> {
        let path = wide(folder.as_os_str());
        // SAFETY: the path ends in zero, and the descriptor lives as long as `self`.
        check(unsafe { SetFileSecurityW(path.as_ptr(), DACL_SECURITY_INFORMATION, self.0.0) })
    }

    /// Valid for as long as `self`.
    pub fn attributes(&self) -> SECURITY_ATTRIBUTES {
        let length = size_of::<SECURITY_ATTRIBUTES>() as u32;
        SECURITY_ATTRIBUTES { nLength: length, lpSecurityDescriptor: self.0.0, bInheritHandle: 0 }
    }
}

pub fn is_users_own(object: &impl AsRawHandle) -> io::Result<bool> {
    let (mut owner, mut descriptor) = (null_mut(), Local(null_mut()));
    // SAFETY: the handle is open, and both results are written to live pointers.
    let error = unsafe {
        GetSecurityInfo(
            object.as_raw_handle(),
            SE_KERNEL_OBJECT,
            OWNER_SECURITY_INFORMATION,
            &raw mut owner,
            null_mut(),
            null_mut(),
            null_mut(),
            &raw mut descriptor.0,
        )
    };
    if error != ERROR_SUCCESS {
        return Err(io::Error::from_raw_os_error(error as i32));
    }
    // SAFETY: `owner` points into `descriptor`.
    Ok(unsafe { spell(owner) }? == user()?)
}

fn user() -> io::Result<String> {
    // Aligned for a `TOKEN_USER`, with room for the longest id after it.
    let (mut token, mut buffer, mut length) = (null_mut(), [0_u64; 32], 0);
    // SAFETY: each call gets live pointers and the true size. The id lies in `buffer`.
    unsafe {
        check(OpenProcessToken(GetCurrentProcess(), TOKEN_QUERY, &raw mut token))?;
        let _closing = OwnedHandle::from_raw_handle(token);
        let (size, start) = (size_of_val(&buffer) as u32, buffer.as_mut_ptr().cast());
        check(GetTokenInformation(token, TokenUser, start, size, &raw mut length))?;
        spell((*start.cast::<TOKEN_USER>()).User.Sid)
    }
}

/// # Safety
/// `id` points to a security id.
unsafe fn spell(id: PSID) -> io::Result<String> {
    let mut text = null_mut();
    // SAFETY: on success `text` ends in zero, and is ours to free.
    unsafe {
        check(ConvertSidToStringSidW(id, &raw mut text))?;
        let _freeing = Local(text.cast());
        let units: Vec<u16> = (0..).map(|at| *text.add(at)).take_while(|&it| it != 0).collect();
        Ok(String::from_utf16_lossy(&units))
    }
}

pub fn wide(text: &OsStr) -> Vec<u16> {
    text.encode_wide().chain([0]).collect()
}

/// For the calls that return zero when they fail.
pub fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
